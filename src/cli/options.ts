import type { Command } from "commander";

/** The options of every command that talks to a cluster. */
export function withConnectionOptions(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "the kubeconfig (default: as kubectl, or the pod's own account)")
    .option("--context <name>", "the kubeconfig's context");
}

/** For an option that may be repeated, or hold a comma-separated list. */
export function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((item) => item.trim())];
}

/** Resolves at SIGINT or SIGTERM. A second one ends the process at once. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
