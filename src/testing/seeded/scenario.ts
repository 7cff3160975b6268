import type { Machine } from "../../engine/define/machine.ts";
import type { KubeObject, Manifest } from "../../kube/objects.ts";
import type { TestApi } from "../api.ts";
import type { EmbeddedDaemonOptions } from "../embedded/daemon.ts";
import type { Comparable } from "./outcome.ts";

/** What a scenario acts with. All its choices must come from `pick`, or a seed will not replay. */
export interface Player {
  api: TestApi;
  pick<T>(items: readonly T[]): T;
  /** Creates the object, or deletes it if it exists. */
  toggle(object: Manifest): Promise<unknown>;
}

export interface Scenario extends Omit<EmbeddedDaemonOptions, "state" | "role" | "log"> {
  machines: Machine[];
  /** Files of CRDs, and of objects to begin with. */
  install?: string[];
  setUp?(player: Player): unknown;
  /** What a user may do, by name. An edit that meets a 404 or a 409 ends there. */
  edits: Record<string, (player: Player) => unknown>;
  /** Plays other controllers. It runs now and then, and at the end until it changes nothing. */
  react?(api: TestApi): unknown;
  /** The last edit, such as to mend an input whose last good value a machine keeps. */
  mend?(player: Player): unknown;
  comparable?: Comparable;
  /** For a machine that may wait over a minute to retry: how much longer a run that differs is given. */
  patienceMs?: number;
  /** Sees every change, the user's and the daemons', and throws if it must never happen. */
  invariant?(before: KubeObject | undefined, after: KubeObject | undefined): void;
}
