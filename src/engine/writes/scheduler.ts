import type { Cancel, Clock } from "../../time/clock.ts";
import { Lanes } from "./lanes.ts";
import { Observers } from "./observers.ts";

/** In order of what users feel. */
const PRIORITIES = ["effect", "batch", "status", "event"] as const;
export type Priority = (typeof PRIORITIES)[number];

/** Requests in flight. While something more urgent is going on, a line has one slot, and a turn at it this often. */
const PACE: Record<Priority, { slots: number; turnMs: number }> = {
  effect: { slots: 16, turnMs: 0 },
  batch: { slots: 16, turnMs: 0 },
  status: { slots: 16, turnMs: 100 },
  event: { slots: 8, turnMs: 2000 },
};
/** More urgent work counts as going on for this long after it ends: the rest of a burst is usually on its way. */
const LULL_MS = 25;
/** A request this slow gives up its slot, so that a few stuck targets do not hold up the rest. */
const SLOW_MS = 2000;
const MOST_IN_FLIGHT = 64;
/** Observations made before the event loop gets a turn. */
const SLICE = 100;
const STALLED_MS = 120_000;

export interface Job {
  /** How many slots each of its requests takes. By default, one. */
  readonly weight?: number;
  /** Starts up to `most` requests, and returns one promise for each. */
  start(most: number): Promise<void>[];
}

interface Line {
  priority: Priority;
  waiting: Lanes<Job>;
  /** Slots that are taken. */
  inFlight: number;
  /** Its extra slot is taken. */
  overtaking: boolean;
  activeAt: number;
  /** When it last took a slot other than the extra one. */
  turnAt: number;
}

/** Decides who observes and who writes next. Each actor is in each queue at most once, which bounds them. */
export class Scheduler {
  readonly observers: Observers;
  readonly #lines: Line[] = PRIORITIES.map((priority) => ({
    priority,
    waiting: new Lanes(),
    inFlight: 0,
    overtaking: false,
    activeAt: -Infinity,
    turnAt: -Infinity,
  }));
  readonly #requests = new Set<Promise<void>>();
  #deferred = false;
  #cancelTimer: Cancel | undefined;
  #progressAt = 0;
  #stopped = false;

  constructor(private readonly clock: Clock) {
    this.observers = new Observers(clock, () => this.#runSoon());
  }

  get depths(): Record<string, number> {
    const waiting = Object.fromEntries(this.#lines.map(({ priority, waiting }) => [priority, waiting.size]));
    return { observe: this.observers.size, ...waiting, inFlight: this.#requests.size };
  }

  get idle(): boolean {
    return Object.values(this.depths).every((depth) => depth === 0);
  }

  /** Work is waiting and nothing has moved for two minutes, which is longer than any request may take. */
  get stalled(): boolean {
    return !this.idle && this.clock.monotonic() - this.#progressAt > STALLED_MS;
  }

  /** Puts a job in the queue of one priority, or with none takes it out of them all. */
  queue(job: Job, priority: Priority | undefined, fresh = false): void {
    for (const line of this.#lines) {
      if (line.priority === priority) line.waiting.add(job, fresh);
      else line.waiting.delete(job);
    }
    if (priority) this.#runSoon();
  }

  /** Starts nothing more, and resolves when the requests in flight have ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelTimer?.();
    this.observers.release();
    await Promise.all(this.#requests);
  }

  #runSoon(): void {
    if (this.#deferred) return;
    this.#deferred = true;
    this.clock.defer(() => {
      if (!this.#stopped) this.#run();
      this.#deferred = false;
      if (!this.#stopped && this.observers.due) this.#runSoon();
    });
  }

  #run(): void {
    const now = this.clock.monotonic();
    for (let i = 0; i < SLICE && this.observers.due; i++) {
      this.observers.take()?.observe();
      this.#progressAt = now;
    }
    let urgentAt = -Infinity;
    for (const line of this.#lines) {
      const { slots, turnMs } = PACE[line.priority];
      const yielding = now - line.turnAt >= turnMs ? 1 : 0;
      this.#fill(line, now - urgentAt >= LULL_MS ? slots : yielding);
      urgentAt = Math.max(urgentAt, line.inFlight > 0 || line.overtaking ? now : line.activeAt);
    }
    if (this.#lines.every(({ waiting }) => waiting.size === 0)) return;
    this.#cancelTimer ??= this.clock.after(LULL_MS, () => {
      this.#cancelTimer = undefined;
      this.#runSoon();
    });
  }

  #fill(line: Line, slots: number): void {
    const { waiting } = line;
    const hasRoom = (): boolean => this.#requests.size < MOST_IN_FLIGHT;
    while (waiting.size > 0 && line.inFlight < slots && hasRoom()) {
      const job = waiting.take();
      const weight = job?.weight ?? 1;
      for (const request of job?.start(Math.ceil((slots - line.inFlight) / weight)) ?? []) {
        line.inFlight += weight;
        line.turnAt = this.clock.monotonic();
        this.#track(line, request, () => (line.inFlight -= weight));
      }
    }
    // Fresh changes have a slot of their own, or they would wait for as long as the backlog's slowest write.
    // Several batches would only be made smaller by it.
    const crowded = line.priority === "batch" ? waiting.freshSize > 1 : waiting.flooded;
    if (crowded || line.overtaking || !hasRoom()) return;
    for (const request of waiting.takeFresh()?.start(1) ?? []) {
      line.overtaking = true;
      this.#track(line, request, () => (line.overtaking = false));
    }
  }

  #track(line: Line, request: Promise<void>, release: () => void): void {
    let holdsSlot = true;
    const free = (): void => {
      if (holdsSlot) release();
      holdsSlot = false;
      this.#progressAt = line.activeAt = this.clock.monotonic();
      this.#runSoon();
    };
    line.activeAt = this.clock.monotonic();
    const cancel = this.clock.after(SLOW_MS, free);
    this.#requests.add(request);
    void request.finally(() => {
      cancel();
      this.#requests.delete(request);
      free();
    });
  }
}
