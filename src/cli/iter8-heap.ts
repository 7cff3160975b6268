import { setFlagsFromString } from "node:v8";

/**
 * Iter8's chart allows 128 MiB, and gives no way to pass Node a flag. By default V8 lets garbage grow to several
 * times the live heap. Call this before loading the daemon, which would already grow the young generation.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=25");
}
