import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { asWorkflow, type Machine } from "../engine/define/machine.ts";
import type { WorkflowDefinition } from "../engine/define/workflow.ts";
import { dig, listAt, messageOf, stringAt } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";

/** A workflow's name becomes part of its Lease's. */
const NAME = /^[a-z0-9]([-a-z0-9]{0,49}[a-z0-9])?$/;

/** The default export of a TypeScript or JavaScript file, to which the daemon lends its own three packages. */
export async function importFile(path: string): Promise<unknown> {
  const [{ createJiti }, watchkeeper, xstate, zod] = await Promise.all([
    import("jiti"),
    import("../index.ts"),
    import("xstate"),
    import("zod"),
  ]);
  const filename = resolve(path);
  // No cache: it would run code from a temporary folder that other users can write to.
  const jiti = createJiti(filename, {
    virtualModules: { watchkeeper, xstate, zod },
    fsCache: false,
    interopDefault: false,
  });
  try {
    const options = { filename, async: true, forceTranspile: true };
    return dig(await jiti.evalModule(readFileSync(filename, "utf8"), options), "default");
  } catch (error) {
    throw new UserError(`Cannot load ${path}: ${messageOf(error).trim()}`, { cause: error });
  }
}

/** No compiler has seen a user's file, so its shape is checked here. `statechart` has checked its chart. */
export function checkedWorkflow(value: unknown, what: string): WorkflowDefinition {
  if (!isMachine(value)) {
    const forms = "controller({ name, manages, chart, observe }) or workflow({ name, create })";
    throw new UserError(`${what} must be ${forms}, with a chart made by statechart().`);
  }
  if (!NAME.test(value.name))
    throw new UserError(
      `${what} is called "${value.name}". Use at most 51 small letters, digits and hyphens.`,
    );
  const definition = asWorkflow(value);
  return {
    ...definition,
    create(surroundings) {
      const created = definition.create(surroundings);
      const controllers = listAt(created, "controllers");
      if (controllers.length > 0 && controllers.every(isController)) return created;
      throw new UserError(`${what} needs a create() that returns { controllers: [controller({ … })] }.`);
    },
  };
}

function isMachine(value: unknown): value is Machine {
  const isWorkflow = typeof dig(value, "create") === "function" && stringAt(value, "name") !== undefined;
  return isWorkflow || isController(value);
}

function isController(value: unknown): boolean {
  const has = (...path: string[]): boolean => typeof dig(value, ...path) === "function";
  const placed = has("manages", "select") || dig(value, "keyed") !== undefined;
  return stringAt(value, "name") !== undefined && placed && has("observe") && has("chart", "stateOf");
}
