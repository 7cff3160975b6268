import type { Command } from "commander";
import { declareVerb } from "../apply/options.ts";

export function declare(command: Command): void {
  declareVerb(command.description("show what apply would change; exit with 1 if anything"), "diff");
}
