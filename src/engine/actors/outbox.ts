import { z } from "zod";
import { sameJson } from "../../json/compare.ts";
import { fingerprint } from "../../json/fingerprint.ts";
import { describe, keyOf, type ObjectKey } from "../../kube/objects.ts";
import type { Notice } from "../define/controller.ts";
import { isRead, type NamedEffect, type Outcome } from "../define/effects.ts";
import type { Sighting } from "../reads/cache.ts";
import { effectRecord } from "../writes/effect-record.ts";
import { Ledger, printOf, storedAttempts } from "../writes/ledger.ts";
import type { Job, Priority } from "../writes/scheduler.ts";
import type { Actor } from "./actor.ts";

/** An actor counts as busy for this long after a reply. */
const BUSY_MS = 1000;

/** A write for many is large. Sixteen at once would keep everything else waiting, in the server and in its readers. */
const REQUESTERS_PER_SLOT = 10;
/** Three such writes may be stuck and still leave a slot for the rest. */
const MOST_SLOTS = 5;

const storedOutbox = z.object({ attempts: storedAttempts, notices: z.array(z.string()) });

export interface Wanted {
  effects: NamedEffect[];
  status: NamedEffect[];
  /** Status is held back until this time. */
  statusFrom: number;
  notices: Notice[];
}

/** Everything that an actor sends: effects first, then status, then Events, and only while it may write. */
export class Outbox implements Job {
  readonly ledger: Ledger;
  /** Effects that have ended and that no observation has seen yet. */
  outcomes: Outcome[] = [];
  queued: Priority | undefined;
  /** Why a wanted write is not being sent. */
  obstacle: string | undefined;
  /** The next election is a reason to observe: something was held back for want of the Lease, or forgotten. */
  awaitsLease = false;
  #due: NamedEffect[] = [];
  #sending: NamedEffect[] = [];
  #answeredAt = -Infinity;
  #notices: string[];
  #rehearsed = "";

  constructor(
    private readonly actor: Actor,
    stored: unknown,
  ) {
    const { attempts, notices = [] } = (stored ? storedOutbox.safeParse(stored).data : undefined) ?? {};
    this.ledger = new Ledger(actor.population.services.clock, attempts);
    this.#notices = notices;
  }

  get inFlight(): number {
    return this.#sending.length;
  }

  /** It has a write to send, or has just sent one. */
  get busy(): boolean {
    return this.queued !== undefined || this.#justAnswered;
  }

  get #justAnswered(): boolean {
    return this.actor.population.services.clock.monotonic() - this.#answeredAt < BUSY_MS;
  }

  get weight(): number {
    return Math.min(Math.ceil((this.actor.desk.received?.size || 1) / REQUESTERS_PER_SLOT), MOST_SLOTS);
  }

  isWriting(object: ObjectKey | undefined): boolean {
    return this.#sending.some(
      ({ effect }) => effect.target && !isRead(effect) && sameJson(keyOf(effect.target), object),
    );
  }

  stored(): z.infer<typeof storedOutbox> | undefined {
    const attempts = this.ledger.stored();
    return attempts.length + this.#notices.length > 0 ? { attempts, notices: this.#notices } : undefined;
  }

  /** Queues what is due, and returns when to look again. With nothing wanted, it only leaves the queue. */
  want(wanted: Wanted | undefined): number {
    const { services } = this.actor.population;
    this.awaitsLease = false;
    if (!wanted) {
      this.#queue([]);
      this.obstacle = undefined;
      return Infinity;
    }
    const held = services.clock.now() < wanted.statusFrom && wanted.status.length > 0;
    const sweepAt = this.ledger.sweep([...wanted.effects, ...wanted.status]);
    const effects = this.ledger.plan(wanted.effects, (target) => this.#sight(target));
    const status = this.ledger.plan(held ? [] : wanted.status, (target) => this.#sight(target));
    const nextAt = Math.min(sweepAt, effects.nextAt, status.nextAt, held ? wanted.statusFrom : Infinity);
    const [due, priority] =
      effects.due.length > 0 ? [effects.due, this.#effectPriority()] : [status.due, "status" as const];

    if (services.role === "dry-run") this.#rehearse(due.filter(({ effect }) => !isRead(effect)));
    const hasNotices = wanted.notices.length + this.#notices.length > 0;
    if (hasNotices && !this.actor.paused && this.#mayWrite()) this.#announce(wanted.notices);
    this.#queue(this.#sendable(due), priority);
    this.obstacle = effects.obstacle ?? status.obstacle;
    return nextAt;
  }

  start(most: number): Promise<void>[] {
    const priority = this.queued;
    // What arrived during the wait goes into this write, or makes it needless. So do requests that are about to change.
    for (const requester of this.actor.desk.received?.keys() ?? []) requester.observe();
    this.actor.observe();
    if (this.queued !== priority) return [];
    const batch = this.#sendable(this.#due).slice(0, most);
    this.#queue([]);
    if (batch.length > 0) this.actor.population.services.store.commitIfUrgent();
    this.#sending = batch;
    return batch.map((effect) => this.#send(effect));
  }

  #mayWrite(): boolean {
    const may = this.actor.population.mayWrite(this.actor.object.namespace);
    this.awaitsLease ||= !may;
    return may;
  }

  /** An owner that is writing again and again for its requesters waits in a narrow queue, where its batch grows. */
  #effectPriority(): Priority {
    const again = this.queued === "batch" || this.#justAnswered;
    return again && this.actor.desk.shared ? "batch" : "effect";
  }

  #sendable(due: NamedEffect[]): NamedEffect[] {
    const { services } = this.actor.population;
    if (this.actor.paused || due.length === 0) return [];
    // A standby reads when it is elected. The other roles never will be, and their actors must still end.
    return this.#mayWrite() ? due : due.filter(({ effect }) => services.role !== "elected" && isRead(effect));
  }

  #queue(due: NamedEffect[], priority?: Priority): void {
    this.#due = due;
    this.queued = due.length > 0 ? priority : undefined;
    this.actor.population.services.scheduler.queue(this, this.queued, this.actor.fresh);
  }

  #sight(target: ObjectKey): Sighting {
    return this.actor.population.services.cache.sighting(this.actor.edges, target);
  }

  async #send({ name, effect }: NamedEffect): Promise<void> {
    const { executor, clock } = this.actor.population.services;
    const began = clock.monotonic();
    const result = await executor.perform(effect, effect.target && this.#sight(keyOf(effect.target)));
    const outcome = { name, effect, ...result };
    this.#answeredAt = clock.monotonic();
    if (result.result === "done" && !isRead(effect)) this.actor.served(began);
    this.ledger.record(outcome);
    this.outcomes.push(outcome);
    this.actor.journal.attempted(effectRecord(outcome, Math.round(this.#answeredAt - began)));
    this.#sending = this.#sending.filter((other) => other.effect !== effect);
    if (this.inFlight === 0) this.actor.observeSoon();
  }

  #rehearse(writes: NamedEffect[]): void {
    const prints = writes.map(({ effect }) => printOf(effect)).join();
    if (prints === this.#rehearsed) return;
    this.#rehearsed = prints;
    const { journal, object, population } = this.actor;
    for (const record of writes.map((write) => effectRecord(write))) {
      const { name: effect, type, target, body } = record;
      const about = { machine: population.controller.name, object: describe(object) };
      journal.attempted(record);
      population.services.log.info("would write", {
        ...about,
        effect,
        type,
        target: target && describe(target),
        body,
      });
    }
  }

  #announce(notices: Notice[]): void {
    const { services } = this.actor.population;
    const recorded = new Set(this.#notices);
    this.#notices = notices.map((notice) => {
      const print = fingerprint([notice.about.uid ?? notice.about.name, notice.reason, notice.message]);
      if (!recorded.has(print)) services.events.record(notice, () => this.#mayWrite());
      return print;
    });
  }
}
