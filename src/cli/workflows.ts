import type { Machine } from "../engine/define/machine.ts";
import type { Surroundings, Workflow, WorkflowDefinition } from "../engine/define/workflow.ts";
import type { Fields } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { isPath, parseSettings } from "./config.ts";
import { checkedWorkflow, importFile } from "./user-machine.ts";

/** `apply` has a chart but no standing watch: it is a command. */
const BUILT_IN = new Map<string, () => Promise<{ default: WorkflowDefinition }>>([
  ["application", () => import("../../machines/application/index.ts")],
  ["nodegroup", () => import("../../machines/nodegroup/index.ts")],
  ["routemap", () => import("../../machines/routemap/index.ts")],
  ["subscription", () => import("../../machines/subscription/index.ts")],
]);

export function builtInNames(): string[] {
  return [...BUILT_IN.keys()];
}

/** The workflows that a daemon with these machines and settings would run. */
export async function loadWorkflows(
  machines: (string | Machine)[],
  sections: Fields,
  surroundings: Omit<Surroundings, "settings">,
): Promise<Workflow[]> {
  return createWorkflows(await Promise.all(machines.map(loadWorkflow)), sections, surroundings);
}

/** Takes a built-in machine's name, the path of a user's file, or what such a file would export. */
async function loadWorkflow(name: string | Machine): Promise<WorkflowDefinition> {
  if (typeof name !== "string") return checkedWorkflow(name, "A machine");
  if (isPath(name)) return checkedWorkflow(await importFile(name), `The default export of ${name}`);
  const load = BUILT_IN.get(name);
  if (!load) {
    const known = `The built-in ones are ${builtInNames().join(", ")}`;
    throw new UserError(`There is no machine "${name}". ${known}. Your own is a path, such as ./${name}.ts.`);
  }
  return (await load()).default;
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
