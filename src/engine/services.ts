import type { Client } from "../kube/client.ts";
import type { Log } from "../log/log.ts";
import type { UserError } from "../log/user-error.ts";
import type { Step } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import type { Actor } from "./actors/actor.ts";
import type { ReadScope } from "./reads/reading.ts";
import type { EventRecorder } from "./writes/events.ts";
import type { Executor } from "./writes/executor.ts";
import type { Scheduler } from "./writes/scheduler.ts";

/** Who may write: the holder of the Lease, this process, nobody, or nobody while history says what would be. */
export type Role = "elected" | "leader" | "follower" | "dry-run";

/** What the parts of one engine share. */
export interface Services extends ReadScope {
  client: Client;
  clock: Clock;
  log: Log;
  store: Store;
  role: Role;
  scheduler: Scheduler;
  executor: Executor;
  events: EventRecorder;
  /** An actor has added a step to its history. */
  stepped(actor: Actor, step: Step): void;
  /** The daemon cannot run as it was configured. */
  refuse(error: UserError): void;
}
