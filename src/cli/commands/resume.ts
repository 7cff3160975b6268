import type { Command } from "commander";
import { asPauseCommand } from "../inspect/options.ts";

export function declare(command: Command): void {
  asPauseCommand(command, false).description("lift an object's pause, with your own credentials");
}
