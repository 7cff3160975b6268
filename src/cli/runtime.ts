import { setFlagsFromString } from "node:v8";

/** Each of these exists on Node 20, 22 and 24. */
const FLAGS = [
  // By default, garbage may grow to several times the live heap, and Iter8's chart allows 128 MiB in all.
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=25",
  // Collecting so small a young generation takes less time than waking threads to help.
  "--no-parallel-scavenge",
];

/** The optimizing compiler spends about 3 s on our code, which pays only in a process that works much longer. */
const OPTIMIZE_AFTER_CPU_S = 10;

/**
 * Suits V8 to a daemon. It is for our own commands: a program that embeds the daemon keeps its own settings. Call it
 * before loading the daemon, which would already grow the young generation.
 */
export function tuneRuntime(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
  setFlagsFromString("--no-opt");
  const timer = setInterval(() => {
    if (process.cpuUsage().user < OPTIMIZE_AFTER_CPU_S * 1e6) return;
    setFlagsFromString("--opt");
    clearInterval(timer);
  }, 1000).unref();
}
