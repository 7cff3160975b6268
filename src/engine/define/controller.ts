import type { ObjectKey, Ref } from "../../kube/objects.ts";
import type { Chart } from "./chart.ts";
import type { Cluster } from "./cluster.ts";
import type { Effects, Failure } from "./effects.ts";
import type { Picture } from "./picture.ts";
import type { Source } from "./source.ts";

/** What `observe` returns. Both are plain JSON. Without `memory`, it stays as it was. */
export interface Observed<Seen, Memory = undefined> {
  observation: Seen;
  memory?: Memory;
}

/** Where an observation has left an actor. Status and Events are functions of this. */
export interface Settled<Seen, State extends string = string> {
  state: State;
  reason: string;
  seen: Seen;
  /** When the observation last changed. Use it for timestamps, so that a retry is the same write. */
  at: number;
  failures: readonly Failure[];
}

/** A Kubernetes Event. It is recorded when it starts to hold, and not again while it does. */
export interface Notice {
  about: Ref & { uid?: string };
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

/** A Prometheus gauge whose series come from observations. */
export interface Gauge<Seen> {
  name: string;
  help: string;
  labels: string[];
  samples(seen: Seen): { labels: Record<string, string>; value: number }[];
}

/** What an actor keeps in SQLite. Losing it must never cause a wrong write. */
export interface MemoryDefinition<Memory> {
  /** Checks what was stored, perhaps by an older version. What it rejects becomes `initial`. */
  schema: { parse(stored: unknown): Memory };
  initial: NoInfer<Memory>;
  /** What is still true once another process has led: lists of things to clean up. By default, nothing. */
  afterFailover?(memory: NoInfer<Memory>): NoInfer<Memory>;
}

interface Common<Seen, Memory, State extends string> {
  /** Unique in the daemon. The API and the state file call it the actor's machine. */
  name: string;
  chart: Chart<Seen, State>;
  memory?: MemoryDefinition<Memory>;
  /** The writes that report the state, if it is not yet reported. They go after every effect. */
  status?(settled: Settled<NoInfer<Seen>, NoInfer<State>>): Effects;
  events?(settled: Settled<NoInfer<Seen>, NoInfer<State>>): Notice[];
  picture?(seen: NoInfer<Seen>): Picture[];
  gauges?: Gauge<NoInfer<Seen>>[];
}

type Observation<Seen, Memory> = Observed<NoInfer<Seen>, NoInfer<Memory>>;

/** One actor for each object of a source, identified by its uid. */
export interface ObjectController<T, Seen, Memory, State extends string> extends Common<Seen, Memory, State> {
  manages: Source<T>;
  observe(object: NoInfer<T>, cluster: Cluster, memory: NoInfer<Memory>): Observation<Seen, Memory>;
  /** Takes over when the object has vanished, until the chart reaches `deleted`. Without it, that is at once. */
  observeGone?(key: ObjectKey, cluster: Cluster, memory: NoInfer<Memory>): Observation<Seen, Memory>;
}

/** Objects that each call for some keyed actors. */
export interface KeySource<T = unknown> {
  source: Source<T>;
  keys(value: T): ObjectKey[];
}

/**
 * One actor for each key, which names the object that the actor owns. An actor starts when it is asked for
 * something or its key turns up, and ends when it is in `deleted` and nobody is asking.
 */
export interface KeyedController<Seen, Memory, State extends string> extends Common<Seen, Memory, State> {
  keyed: { always?: ObjectKey[]; from?: KeySource[] };
  observe(key: ObjectKey, cluster: Cluster, memory: NoInfer<Memory>): Observation<Seen, Memory>;
}

export type Controller =
  ObjectController<unknown, unknown, unknown, string> | KeyedController<unknown, unknown, string>;

/** Declares a controller with one actor for each object. */
export function controller<T, Seen, State extends string, Memory = undefined>(
  definition: ObjectController<T, Seen, Memory, State>,
): ObjectController<T, Seen, Memory, State> {
  return definition;
}

/** Declares a controller with one actor for each key. */
export function keyedController<Seen, State extends string, Memory = undefined>(
  definition: KeyedController<Seen, Memory, State>,
): KeyedController<Seen, Memory, State> {
  return definition;
}
