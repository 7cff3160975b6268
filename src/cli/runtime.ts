import { setFlagsFromString } from "node:v8";

// Each of these flags exists on Node 20, 22 and 24.
const FRUGAL = [
  // By default, garbage may grow to several times the live heap, and Iter8's chart allows 128 MiB in all.
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=25",
  // Collecting so small a young generation takes less time than waking threads to help.
  "--no-parallel-scavenge",
  // The optimizing compiler spends about 3 s on our code, which pays only in a process that works much longer.
  "--no-opt",
];
const BUSY_CPU_MICROSECONDS = 10e6;
const LARGE_HEAP_BYTES = 80 * 2 ** 20;

/**
 * Starts V8 frugal, and trades memory for speed once the daemon turns out to be busy or large. It is for our own
 * commands: a program that embeds the daemon keeps its own settings. Call it before loading the daemon, which would
 * already grow the young generation.
 */
export function tuneRuntime(): void {
  for (const flag of FRUGAL) setFlagsFromString(flag);
  const isLarge = (): boolean => process.memoryUsage().heapUsed > LARGE_HEAP_BYTES;
  setOnce("--opt", () => isLarge() || process.cpuUsage().user > BUSY_CPU_MICROSECONDS);
  setOnce("--semi-space-growth-factor=2", isLarge);
}

function setOnce(flag: string, isDue: () => boolean): void {
  const timer = setInterval(() => {
    if (!isDue()) return;
    setFlagsFromString(flag);
    clearInterval(timer);
  }, 1000).unref();
}
