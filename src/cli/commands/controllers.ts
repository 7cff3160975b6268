import { Option, type Command } from "commander";
import type { Iter8Flags } from "../iter8.ts";
import { untilSignal, withConnectionOptions } from "../options.ts";
import { tuneRuntime } from "../runtime.ts";

export function declare(command: Command): void {
  withConnectionOptions(command)
    .description("run the routemap machine under Iter8's chart, configured by the chart's environment")
    .addOption(
      new Option("-l, --loglevel <level>", "how much to log")
        .choices(["trace", "debug", "info", "warning", "error", "fatal", "panic"])
        .default("info"),
    )
    .option(
      "--listen <host:port>",
      "where to serve the inspector (default: 127.0.0.1:7420 in a pod, else a free port)",
    )
    .option(
      "--abn-listen <host:port>",
      "where to serve the A/B/n service (default: the port in ABN_CONFIG_FILE)",
    )
    .action(async (flags: Iter8Flags) => {
      const signal = untilSignal();
      tuneRuntime();
      const { runAsIter8 } = await import("../daemon-commands.ts");
      await runAsIter8(flags, signal);
    });
}
