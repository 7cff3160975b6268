import { getHeapStatistics, setFlagsFromString } from "node:v8";

// Each of these flags exists on Node 20, 22 and 24.
const FRUGAL = [
  // By default, garbage may grow to several times the live heap, and Iter8's chart allows 128 MiB in all.
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=25",
  // Collecting so small a young generation takes less time than waking threads to help.
  "--no-parallel-scavenge",
  // Optimizing our code takes seconds, which pays only in a process that works much longer. Inlining adds to that cost.
  "--no-opt",
  "--no-turbo-inlining",
];
const ROOMY = ["--semi-space-growth-factor=4", "--heap-growing-percent=60"];

const BUSY_CPU_MICROSECONDS = 10e6;
const BUSY_HEAP_BYTES = 60 * 2 ** 20;
/** A roomy young generation takes 32 MiB, which is too much beside a smaller heap. */
const LARGE_HEAP_BYTES = 96 * 2 ** 20;
/** Under a container's limit that is lower, the heap stays frugal however large it gets. */
const ROOMY_LIMIT_BYTES = 512 * 2 ** 20;

/**
 * Starts V8 frugal, and trades memory for speed once the daemon turns out to be busy or large. It is for our own
 * commands: a program that embeds the daemon keeps its own settings. Call it before loading the daemon, which would
 * already grow the young generation.
 */
export function tuneRuntime(): void {
  FRUGAL.forEach(setFlagsFromString);
  const heap = (): number => getHeapStatistics().used_heap_size;
  setOnce(["--opt"], () => heap() > BUSY_HEAP_BYTES || process.cpuUsage().user > BUSY_CPU_MICROSECONDS);
  // Node 24's second compiler saves a tenth of the CPU, and at times takes 15 MiB.
  if ((process.constrainedMemory() || Infinity) < ROOMY_LIMIT_BYTES) setFlagsFromString("--no-maglev");
  else setOnce(ROOMY, () => heap() > LARGE_HEAP_BYTES);
}

function setOnce(flags: string[], isDue: () => boolean): void {
  const timer = setInterval(() => {
    if (!isDue()) return;
    flags.forEach(setFlagsFromString);
    clearInterval(timer);
  }, 500).unref();
}
