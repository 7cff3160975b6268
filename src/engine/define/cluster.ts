import type { ApiResource } from "../../kube/client.ts";
import type { KindRef } from "../../kube/discovery.ts";
import type { ObjectKey } from "../../kube/objects.ts";
import type { Failure, Outcome } from "./effects.ts";
import type { OpenSource, Source } from "./source.ts";

const UNKNOWN = Symbol.for("watchkeeper.Unknown");

/** A read that cannot be answered. Thrown out of `observe`, it makes the actor wait until the read changes. */
export class Unknown extends Error {
  readonly [UNKNOWN] = true;

  /** A user's modules may load a second copy of this package, whose class is another. */
  static override [Symbol.hasInstance](value: unknown): value is Unknown {
    return value instanceof Error && UNKNOWN in value;
  }

  constructor(
    message: string,
    /** False while the answer is merely on its way. */
    readonly failed: boolean,
  ) {
    super(message);
  }
}

/** The typed address of a keyed controller. */
export interface Mailbox<Body, Answer> {
  readonly name: string;
  /** Never set: it only carries the two types. */
  readonly types?: { body: Body; answer: Answer };
}

/** Declares the address of the keyed controller called `name`. */
export function mailbox<Body, Answer>(name: string): Mailbox<Body, Answer> {
  return { name };
}

/** What one actor asks of a keyed actor. It stands until that actor stops asking. */
export interface Request<Body, Answer> {
  readonly to: Mailbox<Body, Answer>;
  readonly from: ObjectKey & { uid: string };
  /** The requester is paused, so what was written for it should stay as it is. */
  readonly paused: boolean;
  readonly body: Body;
}

/**
 * Reading is subscribing: the actor is observed again when anything that it read
 * changes. A read that cannot be answered throws {@link Unknown}, and never passes for an absent object.
 */
export interface Reads {
  /** One object's selected value. `undefined` if it does not exist, or if its kind is not served. */
  get<T>(source: Source<T>, at: { namespace?: string; name: string }): T | undefined;
  /** Values in order of namespace and name: all that the daemon manages, or those of a namespace or an index key. */
  list<T>(source: Source<T>, filter?: { namespace?: string; key?: string }): T[];
  /** About how many values `list` would give, for choosing the narrowest of several keys. It wakes nobody. */
  estimate(source: Source<unknown>, filter: { namespace?: string; key: string }): number;
  /** The values under an index key, in every kind that is already watched through this source. */
  search<T>(source: OpenSource<T>, key: string): T[];
  /** What discovery says of a kind. `undefined` if it is not served. */
  served(kind: KindRef): ApiResource | undefined;
  /** Runs reads and returns the {@link Unknown} of one that has failed. One that is only loading still waits. */
  attempt<T>(reads: () => T): T | Unknown;

  /** Whether a time has come. If not, the actor is observed again when it does. */
  passed(time: number): boolean;
  /** The time, for working out a deadline to remember. It wakes nobody. */
  readonly now: number;
}

/** What `observe` sees: the cluster, the actor's own effects, and other actors' requests and answers. */
export interface Cluster extends Reads {
  /** The effects that have ended since the last observation. Remember what matters: they are shown once. */
  readonly outcomes: readonly Outcome[];
  /** The effects that are failing, until they succeed or are no longer wanted. */
  readonly failures: readonly Failure[];
  /** The other field managers that have lately changed an object after this actor wrote to it. */
  readonly rivals: readonly string[];

  /**
   * Calls a costly pure function, or gives what it gave at this turn of the last observation if the arguments are equal.
   * They must be plain JSON, and neither they nor the result may be changed afterwards.
   */
  memo<Args extends unknown[], Result>(work: (...args: Args) => Result, ...args: Args): Result;

  /** Makes a standing request of the actor for `key`, and gives its answer to that very request, once there is one. */
  ask<Body, Answer>(to: Mailbox<Body, Answer>, key: ObjectKey, body: NoInfer<Body>): Answer | undefined;
  /** In a keyed controller: the requests that stand, oldest first. */
  requests<Body, Answer>(own: Mailbox<Body, Answer>): Request<Body, Answer>[];
  answer<Body, Answer>(request: Request<Body, Answer>, answer: NoInfer<Answer>): void;
  /** Whether every actor of the workflow's other controllers has been observed, so that silence means "no request". */
  allAsked(): boolean;
}
