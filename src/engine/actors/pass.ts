import { sameJson } from "../../json/compare.ts";
import type { ObjectKey } from "../../kube/objects.ts";
import type { Cluster, Mailbox, Request } from "../define/cluster.ts";
import type { Observed } from "../define/controller.ts";
import type { Failure, Outcome } from "../define/effects.ts";
import { sourcesDefined } from "../define/source.ts";
import { Reading } from "../reads/reading.ts";
import type { Actor } from "./actor.ts";
import { addressOf, isFor, type Ask } from "./desk.ts";

/** What `memo` keeps until the next pass. */
export interface Call<Result = unknown> {
  work: (...args: never) => Result;
  args: unknown[];
  result: Result;
}

/** One call of a controller's `observe`. Its requests and answers take effect only if the call returns. */
export class Pass extends Reading implements Cluster {
  readonly asks = new Map<string, Ask>();
  readonly answers = new Map<Request<unknown, unknown>, unknown>();
  /** The managed object no longer exists. */
  gone = false;
  #memos = 0;

  constructor(
    private readonly actor: Actor,
    readonly outcomes: readonly Outcome[],
    readonly failures: readonly Failure[],
  ) {
    super(actor.population.services, actor.edges, actor.population.services.clock.now());
  }

  get rivals(): readonly string[] {
    return this.actor.outbox.ledger.rivals;
  }

  /** `undefined` if the object is gone and the controller has nothing to do about that. */
  run(memory: unknown): Observed<unknown, unknown> | undefined {
    const sources = sourcesDefined();
    try {
      const observed = this.#observe(memory);
      this.actor.calls?.splice(this.#memos);
      return observed;
    } catch (error) {
      // A new source is never synced, and the end of its list would call `observe` again, for ever.
      if (sourcesDefined() === sources) throw error;
      throw new Error("source() was called inside observe; declare it outside", { cause: error });
    }
  }

  /** A call is compared with the one that had its turn in the last pass, so nothing is searched and nothing piles up. */
  memo<Args extends unknown[], Result>(work: (...args: Args) => Result, ...args: Args): Result {
    const [calls, turn] = [(this.actor.calls ??= []), this.#memos++];
    const last = calls[turn];
    const result = last && isCallOf(last, work) && sameJson(last.args, args) ? last.result : work(...args);
    // The new arguments replace their equals, which the cache may have let go.
    calls[turn] = { work, args, result };
    return result;
  }

  ask<Body, Answer>(to: Mailbox<Body, Answer>, key: ObjectKey, body: Body): Answer | undefined {
    const address = addressOf({ to, key });
    this.asks.set(address, { to, key, body });
    const ticket = this.actor.desk.sent.get(address);
    return ticket && isFor(ticket, to) && sameJson(ticket.body, body) ? ticket.answer : undefined;
  }

  requests<Body, Answer>(own: Mailbox<Body, Answer>): Request<Body, Answer>[] {
    return [...(this.actor.desk.received?.values() ?? [])].filter((ticket) => isFor(ticket, own));
  }

  answer<Body, Answer>(request: Request<Body, Answer>, answer: Answer): void {
    this.answers.set(request, answer);
  }

  allAsked(): boolean {
    const { population } = this.actor;
    return population.siblings.every((other) => other === population || other.census.isComplete(this.edges));
  }

  #observe(memory: unknown): Observed<unknown, unknown> | undefined {
    const { object, uid, population } = this.actor;
    const { controller } = population;
    if ("keyed" in controller) return controller.observe(object, this, memory);
    const found = this.entry(controller.manages, object);
    if (found?.entry.uid === uid) return controller.observe(found.watched.valueIn(found.entry), this, memory);
    this.gone = true;
    return controller.observeGone?.(object, this, memory);
  }
}

function isCallOf<Result>(call: Call, work: Call<Result>["work"]): call is Call<Result> {
  return call.work === work;
}
