import type { Command } from "commander";
import type { RunFlags } from "../config.ts";
import { commaList, machinesOption, untilSignal, withConnectionOptions } from "../options.ts";
import { tuneRuntime } from "../runtime.ts";

export function declare(command: Command): void {
  withConnectionOptions(command)
    .description("run machines against a cluster")
    .addOption(machinesOption())
    .option("-n, --namespace <names>", "manage only these namespaces (default: all)", commaList)
    .option("--config <file>", "a YAML configuration file; flags override it")
    .option("--state <file>", "the SQLite state file (default: one for each cluster, in your state folder)")
    .option(
      "--listen <host:port>",
      "where to serve the inspector, probes and metrics (default: 127.0.0.1:7420); beyond loopback it needs WATCHKEEPER_TOKEN",
    )
    .option("--probes <host:port>", "a second address, which serves only the probes and metrics")
    .option("--abn-listen <host:port>", "serve the A/B/n gRPC service, which has no authentication")
    .option("--dry-run", "take no Lease and write nothing; history shows what would be written")
    .option("--log-level <level>", "error, warn, info (the default) or debug")
    .action(async (flags: RunFlags) => {
      const signal = untilSignal();
      tuneRuntime();
      const { runMachines } = await import("../daemon-commands.ts");
      await runMachines(flags, signal);
    });
}
