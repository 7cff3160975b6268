import type { Command } from "commander";
import type { RunFlags } from "../config.ts";
import { commaList, machinesOption } from "../options.ts";

export interface AccountFlags extends RunFlags {
  serviceAccount?: string;
}

/** The options that say what a daemon runs, spelt as for `run`. */
export function withMachineOptions(command: Command): Command {
  return command
    .addOption(machinesOption())
    .option("-n, --namespace <names>", "the managed namespaces (default: all)", commaList)
    .option("--config <file>", "the daemon's configuration file; flags override it");
}
