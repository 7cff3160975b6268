import type { Command } from "commander";
import { withAskOptions, type AskFlags } from "../inspect/options.ts";

export function declare(command: Command): void {
  withAskOptions(command)
    .description("count the actors, and group those that wait by cause")
    .action(async (flags: AskFlags) => {
      const { showStatus } = await import("../inspect/status.ts");
      await showStatus(flags);
    });
}
