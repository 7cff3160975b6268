import type { Workflow } from "../../engine/define/workflow.ts";
import type { Config } from "../config.ts";
import { createWorkflows, loadWorkflow } from "../workflows.ts";

/** The workflows that a daemon in `namespace` would run. */
export async function workflowsOf(
  { machines, sections, namespaces }: Pick<Config, "machines" | "sections" | "namespaces">,
  namespace: string,
  env = process.env,
): Promise<Workflow[]> {
  const definitions = await Promise.all(machines.map(loadWorkflow));
  return createWorkflows(definitions, sections, { namespace, namespaces, env });
}
