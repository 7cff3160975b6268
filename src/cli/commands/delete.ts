import type { Command } from "commander";
import { declareVerb } from "../apply/options.ts";

export function declare(command: Command): void {
  declareVerb(
    command.description("delete the objects of manifests, or a whole set, in a safe order"),
    "delete",
  );
}
