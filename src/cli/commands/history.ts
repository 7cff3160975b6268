import type { Command } from "commander";
import { TARGET_HELP, withAskOptions, type AskFlags } from "../inspect/options.ts";

export function declare(command: Command): void {
  withAskOptions(command)
    .description("list an object's transitions, with their triggers and writes")
    .argument("<object>", TARGET_HELP)
    .action(async (target: string, flags: AskFlags) => {
      const { showHistory } = await import("../inspect/history.ts");
      await showHistory(target, flags);
    });
}
