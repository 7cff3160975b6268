import { setTimeout as sleep } from "node:timers/promises";

export const range = (count: number) => Array.from({ length: count }, (_, i) => i);

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

export async function secondsOf(action: () => Promise<unknown>) {
  const began = performance.now();
  await action();
  return (performance.now() - began) / 1000;
}

/** Polls often enough to time by, which `eventually` does not. */
export async function until(holds: () => boolean, everyMs = 2) {
  const deadline = Date.now() + 15 * 60_000;
  while (!holds()) {
    if (Date.now() > deadline) throw new Error(`Not true within 15 minutes: ${holds}`);
    await sleep(everyMs);
  }
}

/** Sixteen at a time. */
export async function forAll<T>(items: T[], action: (item: T) => Promise<unknown>) {
  const rest = items.toReversed();
  const worker = async () => {
    while (rest.length > 0) await action(rest.pop()!);
  };
  await Promise.all(range(16).map(worker));
}
