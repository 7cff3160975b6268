import { Option, type Command } from "commander";

/** The options of every command that talks to a cluster. */
export function withConnectionOptions(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "the kubeconfig (default: as kubectl, or the pod's own account)")
    .option("--context <name>", "the kubeconfig's context");
}

export function machinesOption(): Option {
  const help = "built-in machines or files such as ./mine.ts, separated by commas";
  return new Option("--machines <names>", help).argParser(commaList);
}

/** For an option that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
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
