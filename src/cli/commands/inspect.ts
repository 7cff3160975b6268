import type { Command } from "commander";
import type { InspectFlags } from "../inspect/serve.ts";
import { untilSignal } from "../options.ts";

export function declare(command: Command): void {
  command
    .description("serve the inspector on a state file, with no cluster")
    .requiredOption("--state <file>", "the state file of a daemon or of an apply run")
    .option("--listen <host:port>", "where to serve it; port 0 picks a free one", "127.0.0.1:0")
    .action(async (flags: InspectFlags) => {
      const signal = untilSignal();
      const { serveStateFile } = await import("../inspect/serve.ts");
      await serveStateFile(flags, signal);
    });
}
