import type { KindRef } from "../../kube/discovery.ts";
import type { Reads } from "./cluster.ts";

/** Something that `doctor` reports. Only a problem makes it fail. */
export interface Finding {
  level: "problem" | "note";
  what: string;
  fix?: string;
}

/** A Deployment or a StatefulSet that has pods, or wants some. */
export interface Workload {
  kind: string;
  namespace?: string;
  name: string;
  /** Each container's image, command and arguments, joined by spaces. */
  containers: string[];
}

/** Another program that does a workflow's job. */
export interface Rival extends Omit<Finding, "what"> {
  name: string;
  is(workload: Workload): boolean;
}

/** What `doctor` and `release` know of a workflow. The daemon uses none of it. */
export interface Upkeep {
  /** The finalizers that it adds, the kinds that may carry them, and what is left undone if they are just removed. */
  finalizers?: { names: string[]; kinds: KindRef[]; caution?: string };
  rivals?: Rival[];
  /** Checks of its own. */
  examine?(cluster: Reads): Finding[];
}
