import type { Reads } from "./cluster.ts";
import type { Controller } from "./controller.ts";
import type { Upkeep } from "./upkeep.ts";

/** The verbs that reading through a source needs. */
export const WATCH = ["get", "list", "watch"];

/** An RBAC rule that a workflow needs. Its Lease and Events are not listed: the engine adds those. */
export interface Right {
  group: string;
  resources: string[];
  verbs: string[];
  /** One fixed namespace. Otherwise the managed ones, or with `clusterScoped` the cluster. */
  namespace?: string;
  clusterScoped?: boolean;
  names?: string[];
}

export interface LeaseTerms {
  namespace: string;
  name: string;
  holder: string;
  durationMs: number;
  renewEveryMs: number;
  /** Writes stop this long after the last renewal. */
  deadlineMs: number;
}

/** Controllers that are enabled together and lead under one Lease, `watchkeeper-NAME`. */
export interface Workflow {
  name: string;
  controllers: Controller[];
  rights?: Right[];
  upkeep?: Upkeep;
  /** Another program's Leases that must be held too. They are never released. A `UserError` stops the daemon. */
  sharedLeases?(cluster: Reads): LeaseTerms[];
}

export interface Surroundings<Settings = unknown> {
  settings: Settings;
  /** The daemon's own namespace. */
  namespace: string;
  /** The managed namespaces, or `undefined` for all. */
  namespaces: string[] | undefined;
  env: Record<string, string | undefined>;
}

/** A workflow that is yet to be given its settings. */
export interface WorkflowDefinition<Settings = unknown> {
  name: string;
  /** Its section of the configuration file. A missing section is parsed as `{}`. */
  settings?: { section: string; schema: { parse(section: unknown): Settings } };
  create(surroundings: Surroundings<NoInfer<Settings>>): Omit<Workflow, "name">;
}

/** Declares a workflow. */
export function workflow<Settings = undefined>(
  definition: WorkflowDefinition<Settings>,
): WorkflowDefinition<Settings> {
  return definition;
}
