export type Cancel = () => void;

/** Everything that makes two runs differ, so that a test can replace it and replay a run exactly. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Milliseconds that never jump, for Leases. */
  monotonic(): number;
  /** May fire early for a delay of over 24 days, so callers check the time again. */
  after(ms: number, action: () => void): Cancel;
  /** Runs once the input that has already arrived is handled. */
  defer(action: () => void): void;
  random(): number;
}

// A longer delay overflows Node's timer, which then fires at once.
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, Math.min(Math.max(ms, 0), LONGEST_DELAY_MS));
    return () => clearTimeout(timer);
  },
  defer: (action) => void setImmediate(action),
  random: () => Math.random(),
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const cancel = clock.after(ms, finish);
    signal.addEventListener("abort", finish);
    function finish(): void {
      cancel();
      signal.removeEventListener("abort", finish);
      resolve();
    }
  });
}
