import { setImmediate as turn } from "node:timers/promises";
import type { Cancel, Clock } from "../../time/clock.ts";
import { seededRandom } from "../random.ts";

interface Timer {
  at: number;
  action: (() => void) | undefined;
}

/** Time that passes only when told to, and randomness from a seed: the same seed gives the same run. */
export class VirtualClock implements Clock {
  readonly random: () => number;
  /** The next to fire is last. */
  readonly #timers: Timer[] = [];
  #elapsed = 0;

  constructor(
    seed = 1,
    private readonly startAt = Date.UTC(2030, 0, 1),
  ) {
    this.random = seededRandom(seed);
  }

  now(): number {
    return this.startAt + this.#elapsed;
  }

  monotonic(): number {
    return this.#elapsed;
  }

  /** Timers for the same moment fire in the order in which they were set. */
  after(ms: number, action: () => void): Cancel {
    const timer: Timer = { at: this.#elapsed + Math.max(Math.ceil(ms), 0), action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => (timer.action = undefined);
  }

  defer(action: () => void): void {
    this.after(0, action);
  }

  /** Fires what falls due, in order. Each timer's promises run to their end before the next timer fires. */
  async advance(ms: number): Promise<void> {
    const end = this.#elapsed + ms;
    await turn();
    for (let timer = this.#timers.at(-1); timer && timer.at <= end; timer = this.#timers.at(-1)) {
      this.#timers.pop();
      if (!timer.action) continue;
      this.#elapsed = timer.at;
      timer.action();
      await turn();
    }
    this.#elapsed = Math.max(this.#elapsed, end);
  }
}
