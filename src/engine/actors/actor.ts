import type { AnyMachineSnapshot } from "xstate";
import { sameJson } from "../../json/compare.ts";
import { messageOf } from "../../json/narrow.ts";
import { describe, type ObjectKey } from "../../kube/objects.ts";
import type { ActorRecord, Trigger } from "../../store/records.ts";
import { backoff } from "../../time/backoff.ts";
import type { Cancel } from "../../time/clock.ts";
import { Unknown } from "../define/cluster.ts";
import { Edges, type Reader } from "../reads/tracking.ts";
import type { Observer } from "../writes/observers.ts";
import { Desk } from "./desk.ts";
import { Journal } from "./journal.ts";
import { Outbox } from "./outbox.ts";
import { Pass, type Call } from "./pass.ts";
import type { Population } from "./population.ts";
import { Position } from "./position.ts";
import { project, withObstacle, type Verdict } from "./projection.ts";

/** How long a change counts as fresh, and so lets the work that it causes overtake a backlog. */
const FRESH_MS = 10_000;
/** How often a controller that throws is shown the same outcomes. */
const REPLAYS = 3;

/**
 * The loop for one object: observe, send the observation to the chart, queue what its state invokes, and observe
 * again when that ends. Observations are held while an effect is in flight, so at most one pass runs at a time.
 */
export class Actor implements Reader, Observer {
  readonly object: ObjectKey;
  readonly edges = new Edges(this);
  readonly desk = new Desk(this);
  readonly journal: Journal;
  readonly outbox: Outbox;
  uid: string;
  createdAt: number | undefined;
  paused: boolean;
  /** The stored state stands until every answer that it rested on is back. */
  restoring: boolean;
  /** What an observation is waiting for, while the state stays as it was. */
  waitingFor: string | undefined;
  /** The last observation, and the snapshot that it led to. */
  current: { seen: unknown; at: number; snapshot: AnyMachineSnapshot } | undefined;
  memory: unknown;
  calls: Call[] | undefined;
  readonly #position: Position;
  #stale = false;
  #freshAt = -Infinity;
  #faults = 0;
  #cancelTimer: Cancel | undefined;

  constructor(
    readonly population: Population,
    record: ActorRecord,
    stored: boolean,
  ) {
    this.object = record.object;
    this.uid = record.uid;
    this.paused = record.paused ?? false;
    this.restoring = stored && record.retired === undefined;
    const memory = population.memoryFrom(record.memory);
    // A retired actor was not there to be told of a failover.
    this.memory = record.retired === undefined ? memory : population.afterFailover(memory);
    this.journal = new Journal(this, record, stored);
    this.outbox = new Outbox(this, record.ledger);
    const known = population.controller.chart.declared(record.state) !== undefined;
    this.#position = new Position(population.controller.chart, known ? record.state : undefined);
    if (!known) this.journal.triggered({ cause: `the chart no longer has the state ${record.state}` });
  }

  get fresh(): boolean {
    return this.population.services.clock.monotonic() < this.#freshAt + FRESH_MS;
  }

  /** A dependency changed. To an actor that is still on its way to ready, that is progress, not news. */
  wake(trigger: Trigger, fresh: boolean): void {
    const own = trigger.object?.name === this.object.name && trigger.object.kind === this.object.kind;
    const news = own || !this.#position.state.startsWith("pending");
    this.outbox.ledger.disturbed(trigger);
    // The echo of a write is no cause of anything: the step shows the write itself.
    if (this.outbox.isWriting(trigger.object)) return this.observeSoon();
    const urgent = fresh && news && this.outbox.inFlight === 0;
    // To a busy owner the news may be one requester's answer, which is no reason for its next batch to overtake.
    const batching = this.desk.shared && this.outbox.busy;
    this.hurry(trigger, urgent && !batching);
    if (urgent && batching) this.population.services.scheduler.observers.add(this, true);
  }

  /** A shared owner's write has carried all that was asked of it by this time. What is asked later may be a backlog. */
  served(time: number): void {
    if (this.desk.shared && this.#freshAt <= time) this.#freshAt = -Infinity;
  }

  hurry(trigger: Trigger, fresh: boolean): void {
    if (fresh) this.#freshAt = this.population.services.clock.monotonic();
    this.journal.triggered(trigger);
    this.observeSoon();
  }

  observeSoon(): void {
    const { scheduler } = this.population.services;
    this.#stale = true;
    // An actor that waits for a slot observes when it gets one, so that a batch costs one observation.
    const { queued } = this.outbox;
    if (queued === "effect" || queued === "batch") scheduler.queue(this.outbox, queued, this.fresh);
    else if (this.outbox.inFlight === 0) scheduler.observers.add(this, this.fresh);
  }

  /** Skips every backoff. */
  retryNow(): void {
    this.outbox.ledger.waive();
    this.hurry({ cause: "retry requested" }, true);
  }

  observe(): void {
    if (!this.#stale || this.outbox.inFlight > 0) return;
    this.#stale = false;
    const pass = new Pass(this, this.outbox.outcomes, this.outbox.ledger.failures);
    let verdict: Verdict & { nextAt: number };
    try {
      verdict = this.#pursue(pass, this.#decide(pass));
      this.#faults = 0;
    } catch (error) {
      verdict = this.#pursue(pass, this.#interrupt(pass, error));
    }
    const { state } = this.#position;
    const over = pass.gone || "keyed" in this.population.controller;
    const retiring =
      over &&
      state.startsWith("deleted") &&
      verdict.wanted &&
      !this.desk.received?.size &&
      !this.outbox.queued;
    this.journal.write({
      state,
      reason: verdict.reason,
      blocker: verdict.blocker,
      memory: this.memory,
      ledger: this.outbox.stored(),
      paused: this.paused || undefined,
      retired: retiring ? pass.now : undefined,
    });
    if (retiring) this.#retire();
    else this.#wakeAt(verdict.nextAt);
  }

  stop(): void {
    this.#cancelTimer?.();
  }

  #decide(pass: Pass): Verdict {
    const { controller, services } = this.population;
    const observed = pass.run(this.memory);
    this.edges.commit();
    // A second watch of the same kind may lag, and must not hide a pause or its end.
    const stamp = pass.gone ? undefined : services.cache.sighting(this.edges, this.object, "newest");
    this.paused = typeof stamp === "object" && stamp.paused;
    if (typeof stamp === "object") [this.uid, this.createdAt] = [stamp.uid, stamp.createdAt];
    this.desk.send(pass.asks);
    this.desk.answer(pass.answers);
    this.population.census.observed(this);
    this.memory = observed?.memory ?? this.memory;
    this.outbox.outcomes = [];
    this.waitingFor = undefined;

    const unanswered = this.restoring && [...this.desk.sent.values()].find((ticket) => !ticket.considered);
    if (unanswered) return this.#wait(`Waiting for an answer from ${describe(unanswered.owner.object)}.`);
    this.restoring = false;
    if (!observed) {
      this.current = undefined;
      this.#position.send({ type: "gone" });
      return {
        reason: "The object is gone.",
        wanted: { effects: [], status: [], statusFrom: 0, notices: [] },
      };
    }
    const seen = observed.observation;
    const same = this.current && sameJson(this.current.seen, seen) ? this.current : undefined;
    this.current =
      same && pass.outcomes.length === 0
        ? same
        : { seen, at: same?.at ?? pass.now, snapshot: this.#position.send({ type: "observed", seen }) };
    const { state, since } = this.journal.record;
    return project(
      controller,
      this.current,
      pass.failures,
      state === this.#position.state ? since : pass.now,
    );
  }

  /** Queues what a verdict wants. That is the controller's data, so it may be malformed, and this may throw. */
  #pursue(pass: Pass, { reason, blocker, wanted }: Verdict): Verdict & { nextAt: number } {
    const nextAt = Math.min(pass.deadline, this.outbox.want(wanted));
    return { reason: withObstacle(reason, this.outbox.obstacle), blocker, wanted, nextAt };
  }

  /** The pass did not complete: a read was unknown, or the controller's code threw. */
  #interrupt(pass: Pass, error: unknown): Verdict {
    const { controller, services } = this.population;
    this.edges.commit({ partial: true });
    if (error instanceof Unknown && !error.failed) {
      services.scheduler.observers.stoppedAt(error, this);
      return this.#wait(error.message);
    }
    this.current = this.waitingFor = undefined;
    this.desk.repeatAnswers();
    this.restoring = false;
    this.#position.send({ type: error instanceof Unknown ? "unknown" : "faulted" });
    if (error instanceof Unknown) return { reason: error.message };
    pass.passed(pass.now + backoff(++this.#faults, services.clock.random()));
    // The outcomes may be what it throws on, and nothing else would ever take them away.
    if (this.#faults >= REPLAYS) this.outbox.outcomes = [];
    const stack = error instanceof Error ? error.stack : String(error);
    if (this.#faults === 1)
      services.log.error("controller threw", {
        machine: controller.name,
        object: describe(this.object),
        stack,
      });
    return { reason: `The controller threw: ${messageOf(error)}` };
  }

  #wait(cause: string): Verdict {
    const { reason, blocker } = this.journal.record;
    this.waitingFor = cause;
    return { reason, blocker };
  }

  #wakeAt(time: number): void {
    const { clock } = this.population.services;
    this.#cancelTimer?.();
    this.#cancelTimer =
      time === Infinity
        ? undefined
        : clock.after(time - clock.now(), () => this.hurry({ cause: "deadline" }, false));
  }

  #retire(): void {
    this.stop();
    this.desk.send(new Map());
    this.edges.commit();
    this.population.retired(this);
  }
}
