import { existsSync, readdirSync } from "node:fs";
import type { Surroundings, Workflow, WorkflowDefinition } from "../engine/define/workflow.ts";
import type { Fields } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { parseSettings } from "./config.ts";

const FOLDER = new URL("../../machines/", import.meta.url);

/** `apply` has a chart but no standing watch: it is a command. */
export function builtInNames(): string[] {
  return readdirSync(FOLDER).filter(
    (name) => name !== "apply" && existsSync(new URL(`${name}/index.js`, FOLDER)),
  );
}

export async function loadWorkflow(name: string): Promise<WorkflowDefinition> {
  if (!builtInNames().includes(name)) {
    throw new UserError(`There is no machine "${name}". The built-in ones are ${builtInNames().join(", ")}.`);
  }
  const module: { default: WorkflowDefinition } = await import(new URL(`${name}/index.js`, FOLDER).href);
  return module.default;
}

/** Gives each workflow its section of the configuration file. A section that no machine knows is a typo. */
export async function createWorkflows(
  definitions: WorkflowDefinition[],
  sections: Fields,
  surroundings: Omit<Surroundings, "settings">,
): Promise<Workflow[]> {
  const unclaimed = (known: WorkflowDefinition[]): string | undefined =>
    Object.keys(sections).find((section) => known.every(({ settings }) => settings?.section !== section));
  const stray =
    unclaimed(definitions) &&
    unclaimed([...definitions, ...(await Promise.all(builtInNames().map(loadWorkflow)))]);
  if (stray) throw new UserError(`Bad configuration. There is no setting "${stray}".`);
  return definitions.map((definition) => {
    const { section = "", schema } = definition.settings ?? {};
    const settings = schema && parseSettings(schema, sections[section] ?? {}, section);
    return { name: definition.name, ...definition.create({ ...surroundings, settings }) };
  });
}
