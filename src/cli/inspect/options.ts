import { Option, type Command } from "commander";
import { withConnectionOptions } from "../options.ts";
import type { PauseFlags } from "./pause.ts";

export interface AskFlags {
  url?: string;
  state?: string;
  namespace?: string;
  output: "text" | "json";
}

export const DEFAULT_URL = "http://127.0.0.1:7420";
export const TARGET_HELP = "KIND/NAME, such as subscription/billing";

/** The options of every command that asks a daemon or reads a state file. */
export function withAskOptions(command: Command): Command {
  const url = new Option("--url <url>", `the daemon to ask (default: ${DEFAULT_URL})`);
  return command
    .addOption(url.conflicts("state"))
    .option("--state <file>", "read a state file instead; a daemon may be using it")
    .option("-n, --namespace <name>", "look only in this namespace")
    .addOption(new Option("-o, --output <format>", "the format").choices(["text", "json"]).default("text"));
}

export function asPauseCommand(command: Command, paused: boolean): Command {
  return withConnectionOptions(command)
    .argument("<object>", TARGET_HELP)
    .option("-n, --namespace <name>", "the object's namespace (default: the context's)")
    .action(async (target: string, flags: PauseFlags) => {
      const { setPaused } = await import("./pause.ts");
      await setPaused(paused, target, flags);
    });
}
