import { EventEmitter, setMaxListeners } from "node:events";
import type { ObjectKey, Ref } from "watchkeeper";
import { ApiError, Client, silentLog, sleep, systemClock, type Clock, type Log } from "watchkeeper/kube";
import type { ObjectActor } from "./actors/actor.ts";
import { Retries } from "./retries.ts";
import { Readiness } from "./wait/readiness.ts";
import { Watches } from "./wait/watches.ts";
import type { ApplyFn, Decorator } from "./write/decorators.ts";
import { Schemas } from "./write/schemas.ts";

export interface Options {
  client: Client;
  /** As `-n`: an object in another namespace is an error. */
  namespace?: string;
  /** For objects that name none, without `namespace`. By default, `default`. */
  defaultNamespace?: string;
  ensureNamespace?: boolean;
  serverSide?: boolean;
  forceConflicts?: boolean;
  /** By default, `watchkeeper`. */
  fieldManager?: string;
  /** The parent of an ApplySet: `NAME`, `secrets/NAME` or `configmaps/NAME`. */
  applySet?: string;
  prune?: boolean;
  takeOver?: boolean;
  allowCascade?: boolean;
  dryRun?: boolean;
  /** By default, `remove` waits and `apply` does not. */
  wait?: boolean;
  /** For the whole run. By default, 5 minutes. */
  timeoutMs?: number;
  /** By default, 8. */
  concurrency?: number;
  /** The last is outermost. */
  decorators?: readonly Decorator[];
  /** In place of `createOrPatch` or `serverSideApply`. */
  innermost?: ApplyFn;
  /** Requests in flight finish, nothing new starts, and nothing is pruned. */
  signal?: AbortSignal;
  log?: Log;
  clock?: Clock;
}

export type Outcome =
  "created" | "configured" | "unchanged" | "skipped" | "pruned" | "deleted" | "failed" | "timed out";

export interface Actor {
  readonly ref: Ref;
  /** `web.yaml:12 (document 2)`, for an object of the input. */
  readonly source?: string;
  /** `pending.progressing`. */
  readonly state: string;
  readonly reason: string;
}

export interface Result extends Actor {
  outcome: Outcome;
  /** From `diff`, if there is a difference. */
  diff?: string;
  /** A dry run could not ask the server, because the object's namespace or CRD does not exist yet. */
  unvalidated?: boolean;
  /** The name of the Job that autocreate started, or would start. */
  job?: string;
}

/** A request, without its body. `status` is 0 if there was no reply. */
export interface Request {
  method: string;
  status: number;
  ms: number;
}

export interface Step {
  at: number;
  from: string;
  to: string;
  reason: string;
  uid: string | undefined;
  blocker: ObjectKey | undefined;
  /** The writes that led here. */
  requests: Request[];
}

export interface Events {
  step: [Actor, Step];
  warning: [message: string, Actor | undefined];
  /** In plan order, as soon as every earlier one is known. */
  result: [Result];
}

export interface Handle {
  /** Grows as the run plans its objects. */
  readonly actors: readonly Actor[];
  readonly events: EventEmitter<Events>;
  /** Rejects only if nothing was written: for bad input, or a cluster that cannot be reached. */
  readonly results: Promise<Result[]>;
}

/** What the actors of one apply, diff or delete share. */
export class Run {
  readonly actors: ObjectActor[] = [];
  readonly events = new EventEmitter<Events>();
  readonly clock: Clock;
  readonly log: Log;
  readonly dryRun: boolean;
  readonly wait: boolean;
  readonly namespace: string;
  readonly fieldManager: string;
  /** Its requests end at the run's deadline. */
  readonly client: Client;
  readonly schemas: Schemas;
  readonly watches = new Watches(this);
  readonly readiness = new Readiness(this);
  readonly #stop = new AbortController();
  readonly #deadline = new AbortController();
  /** Aborts on an interrupt, at the deadline, and when the run ends. */
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #results: Result[] = [];
  readonly #queue: (() => void)[] = [];
  #freeSlots: number;

  constructor(
    readonly options: Options,
    readonly showsDiff = false,
  ) {
    this.clock = options.clock ?? systemClock;
    this.log = options.log ?? silentLog;
    this.dryRun = showsDiff || options.dryRun === true;
    this.wait = !this.dryRun && options.wait === true;
    this.namespace = options.namespace ?? options.defaultNamespace ?? "default";
    this.fieldManager = options.fieldManager ?? "watchkeeper";
    this.#freeSlots = Math.max(1, options.concurrency ?? 8);
    setMaxListeners(0, this.signal, this.#deadline.signal);
    const { transport } = options.client;
    this.client = new Client({
      server: transport.server,
      send: (request) => transport.send({ ...request, signal: request.signal ?? this.#deadline.signal }),
      close: () => {},
    });
    this.schemas = new Schemas(this.client);
  }

  get timedOut(): boolean {
    return this.#deadline.signal.aborted;
  }

  start(perform: (run: Run) => Promise<void>): Handle {
    return { actors: this.actors, events: this.events, results: this.#perform(perform) };
  }

  async #perform(perform: (run: Run) => Promise<void>): Promise<Result[]> {
    const { signal, timeoutMs = 300_000 } = this.options;
    const stop = (): void => this.#stop.abort();
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    const cancel = this.clock.after(timeoutMs, () => {
      this.#deadline.abort();
      stop();
    });
    try {
      // The caller gets a turn to listen first.
      await Promise.resolve();
      await perform(this);
      this.report(true);
      return this.#results;
    } finally {
      cancel();
      stop();
      signal?.removeEventListener("abort", stop);
    }
  }

  /** Emits the results that can no longer change. */
  report(all = false): void {
    for (let next; (next = this.actors[this.#results.length]) && (all || next.finished);) {
      const result = next.result();
      this.#results.push(result);
      this.events.emit("result", result);
    }
  }

  warn(text: string, actor?: Actor): void {
    this.log.warn("apply warning", { warning: text, source: actor?.source });
    this.events.emit("warning", text, actor);
  }

  /** Runs a task once fewer than `concurrency` are running. */
  async inSlot<T>(task: () => Promise<T>): Promise<T> {
    if (--this.#freeSlots < 0) await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await task();
    } finally {
      this.#freeSlots++;
      this.#queue.shift()?.();
    }
  }

  /** Retries the run's own requests as an actor retries its object's. */
  async retrying<T>(attempt: () => Promise<T>, hopeless?: (error: ApiError) => boolean): Promise<T> {
    for (const retries = new Retries(); ;) {
      try {
        return await attempt();
      } catch (error) {
        const delay = error instanceof ApiError && hopeless?.(error) ? undefined : retries.after(error);
        if (delay !== undefined) await sleep(this.clock, delay, this.signal);
        if (delay === undefined || this.signal.aborted) throw error;
      }
    }
  }
}
