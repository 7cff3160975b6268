import type { Command } from "commander";
import { declareVerb } from "../apply/options.ts";

export function declare(command: Command): void {
  declareVerb(command.description("create or update objects from manifests, in a safe order"), "apply");
}
