import type { Command } from "commander";
import { asPauseCommand } from "../inspect/options.ts";

export function declare(command: Command): void {
  asPauseCommand(command, true).description("stop writes for an object, with your own credentials");
}
