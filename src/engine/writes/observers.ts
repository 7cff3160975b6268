import type { Cancel, Clock } from "../../time/clock.ts";
import { Lanes } from "./lanes.ts";

/** When this many have stopped at one read that is still loading, the rest of the backlog probably would too. */
const SCOUTS = 16;
const LONGEST_HOLD_MS = 2000;

export interface Observer {
  observe(): void;
}

/** Who observes next. The backlog is held, once, for a read that is loading: each pass would only stop there. */
export class Observers {
  readonly #stale = new Lanes<Observer>();
  readonly #stopped = new WeakMap<object, number>();
  #hold: { scout: Observer; cancel: Cancel } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly onDue: () => void,
  ) {}

  get size(): number {
    return this.#stale.size;
  }

  get due(): boolean {
    return (this.#hold ? this.#stale.freshSize : this.#stale.size) > 0;
  }

  add(observer: Observer, fresh: boolean): void {
    if (observer === this.#hold?.scout) this.release();
    this.#stale.add(observer, fresh);
    this.onDue();
  }

  take(): Observer | undefined {
    return this.#hold ? this.#stale.takeFresh() : this.#stale.take();
  }

  /** `scout` has stopped at `read`, and will be added again when that has loaded. */
  stoppedAt(read: object, scout: Observer): void {
    const count = (this.#stopped.get(read) ?? 0) + 1;
    this.#stopped.set(read, count);
    if (count !== SCOUTS) return;
    this.#hold ??= { scout, cancel: this.clock.after(LONGEST_HOLD_MS, () => this.release()) };
  }

  release(): void {
    this.#hold?.cancel();
    this.#hold = undefined;
    this.onDue();
  }
}
