import type { Command } from "commander";
import { TARGET_HELP, withAskOptions, type AskFlags } from "../inspect/options.ts";

export function declare(command: Command): void {
  withAskOptions(command)
    .description("say what an object waits for, since when, and what happens next")
    .argument("<object>", TARGET_HELP)
    .action(async (target: string, flags: AskFlags) => {
      const { showWhy } = await import("../inspect/why.ts");
      await showWhy(target, flags);
    });
}
