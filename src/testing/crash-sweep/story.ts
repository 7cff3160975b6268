import type { Machine } from "../../engine/define/machine.ts";
import type { Fields } from "../../json/narrow.ts";
import type { Client } from "../../kube/client.ts";
import type { KindRef } from "../../kube/discovery.ts";
import type { TestApi } from "../api.ts";

/** A program that ends, such as `apply`. The signal aborts when it has crashed. */
export type Command = (client: Client, signal: AbortSignal) => Promise<unknown>;

export interface Stage {
  api: TestApi;
  /** New for each run. It is also the daemon's own. */
  namespace: string;
  /** Runs a command, and runs it again if it crashes. */
  run(command: Command): Promise<void>;
}

/** What a user does, step by step, and what is to be compared after each step. */
export interface Story {
  /** Left out if the steps only run commands. */
  machine?: Machine;
  /** Sections of the configuration file. */
  sections?: Fields;
  kinds: KindRef[];
  /** By name, in order. A step must not wait for the machine, which may be down. */
  steps(stage: Stage): Record<string, () => unknown>;
  /** Text that rightly differs between runs, such as a hash of a uid. It is matched in each object's JSON. */
  varying?: RegExp;
  /** The machine manages all namespaces. Runs take turns, and each ends by deleting every object that it compared. */
  clusterWide?: boolean;
  /** How long without a request means that the machine has finished. By default, 1.5 s. */
  quietMs?: number;
}

/** When the process dies: at its nth write, or just before a step that it then misses. */
export interface Crash {
  before?: number;
  /** The server has the write, and the process never hears so. */
  after?: number;
  during?: string;
  stateFile: "kept" | "lost";
}

export interface Trouble {
  crash?: Crash;
  /** Of a fault proxy. */
  kubeconfig?: string;
  /** Surrounds each step. */
  around?(step: () => Promise<void>, name: string): Promise<void>;
}
