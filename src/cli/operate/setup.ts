import type { Workflow } from "../../engine/define/workflow.ts";
import type { Config } from "../config.ts";
import { loadWorkflows } from "../workflows.ts";

/** The workflows that a daemon in `namespace` would run. */
export function workflowsOf(
  { machines, sections, namespaces }: Pick<Config, "machines" | "sections" | "namespaces">,
  namespace: string,
  env = process.env,
): Promise<Workflow[]> {
  return loadWorkflows(machines, sections, { namespace, namespaces, env });
}
