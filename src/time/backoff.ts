const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;

/** The wait after a number of failures in a row: 250 ms, doubling up to 30 s. `jitter` (0 to 1) takes off up to half. */
export function backoff(failures: number, jitter = 0): number {
  return Math.round(Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (1 - jitter / 2));
}
