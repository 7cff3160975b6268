import type { Controller } from "./controller.ts";
import type { WorkflowDefinition } from "./workflow.ts";

/** What `--machines` loads: a workflow, or a controller that needs no settings and no others. */
export type Machine = WorkflowDefinition | Controller;

export function asWorkflow(machine: Machine): WorkflowDefinition {
  return "create" in machine ? machine : { name: machine.name, create: () => ({ controllers: [machine] }) };
}
