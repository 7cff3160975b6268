// What `run` and `controllers` do. The build joins this file with all that it imports (bundle.js).
import { readConfig, type RunFlags } from "./config.ts";
import { runDaemon } from "./daemon.ts";
import type { Iter8Flags } from "./iter8.ts";

export function runMachines(flags: RunFlags, signal: Promise<void>): Promise<void> {
  return runDaemon(readConfig(flags), signal);
}

export async function runAsIter8(flags: Iter8Flags, signal: Promise<void>): Promise<void> {
  const { iter8Settings } = await import("./iter8.ts");
  const [config, options] = iter8Settings(flags, process.env);
  await runDaemon(config, signal, options);
}
