// `watchkeeper/daemon`: `watchkeeper run`, for a program of the user's own.
import type { Machine } from "../engine/define/machine.ts";
import type { Log, LogLevel } from "../log/log.ts";
import { readConfig } from "./config.ts";
import { runDaemon } from "./daemon.ts";
import { untilSignal } from "./options.ts";

export type { Log };

/** The flags of `watchkeeper run`. */
export interface RunOptions {
  /** Workflows, controllers, names of built-in machines, or paths. */
  machines: (Machine | string)[];
  /** By default, all. */
  namespaces?: string[];
  kubeconfig?: string;
  context?: string;
  /** A configuration file, which the other options override. */
  config?: string;
  state?: string;
  listen?: string;
  probes?: string;
  dryRun?: boolean;
  logLevel?: LogLevel;
  /** In place of the log on standard error. */
  log?: Log;
  /** Stops the daemon. Without it, SIGINT and SIGTERM do. */
  signal?: AbortSignal;
}

/** Runs the daemon, and resolves once it has stopped and handed over its Leases. It rejects if it cannot run. */
export async function run({ machines, log, signal, ...flags }: RunOptions): Promise<void> {
  signal?.throwIfAborted();
  const names = machines.map((machine) => (typeof machine === "string" ? machine : machine.name));
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  const config = readConfig({ ...Object.fromEntries(given), machines: names });
  const stop = signal
    ? new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()))
    : untilSignal();
  await runDaemon(config, stop, { machines, log });
}
