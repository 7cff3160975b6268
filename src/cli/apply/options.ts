import { InvalidArgumentError, Option, type Command } from "commander";
import type { ConnectionOptions } from "../../kube/kubeconfig.ts";
import { parseDuration } from "../../time/duration.ts";
import { repeated, withConnectionOptions } from "../options.ts";

export type Verb = "apply" | "diff" | "delete";

export interface Flags extends ConnectionOptions {
  filename?: string[];
  recursive?: boolean;
  namespace?: string;
  ensureNamespace?: boolean;
  serverSide?: boolean;
  forceConflicts?: boolean;
  fieldManager?: string;
  applyset?: string;
  prune?: boolean;
  takeOver?: boolean;
  allowCascade?: boolean;
  dryRun?: boolean;
  wait?: boolean;
  timeout?: number;
  concurrency?: number;
  output?: "json";
  state?: string;
}

/** What a state file calls the machine. A dry run has actors of its own, so that none reads as really written. */
export const MACHINES = { real: "apply", dry: "apply-dry-run" };

export function isDryRun(verb: Verb, flags: Flags): boolean {
  return verb === "diff" || flags.dryRun === true;
}

/** Declares the options of apply, diff or delete, and its action. */
export function declareVerb(command: Command, verb: Verb): void {
  withConnectionOptions(command)
    .option("-f, --filename <path>", "a file, a folder, or - for standard input; may be repeated", repeated)
    .option("-R, --recursive", "descend into folders")
    .option("-n, --namespace <name>", "the namespace of the objects (default: the context's)")
    .option("--applyset <parent>", "keep an inventory in this object: NAME, secrets/NAME or configmaps/NAME")
    .option("--take-over", "accept a set of another tool, and members of another set")
    .option("--allow-cascade", "also prune Namespaces, CRDs, volumes and volume claims")
    .option("--field-manager <name>", "the name under which fields are owned (default: watchkeeper)")
    .addOption(new Option("-o, --output <format>", "print one JSON line for each object").choices(["json"]))
    .option("--state <file>", "keep each object's history in this SQLite file");
  if (verb !== "delete") {
    command
      .option("--prune", "delete the members of the set that are not in the input")
      .option("--ensure-namespace", "create the namespace if it is missing")
      .option("--server-side", "use server-side apply")
      .option("--force-conflicts", "with --server-side, take fields from other managers");
  }
  if (verb !== "diff") {
    const wait =
      verb === "apply" ? "wait until every object is ready" : "wait until each is gone (default: true)";
    command
      .option("--dry-run", "have the server check every write, and store none")
      .option("--wait [true|false]", wait, truth)
      .option("--timeout <duration>", "for the whole run, such as 90s or 1h30m (default: 5m)", duration)
      .option("--concurrency <count>", "objects in flight at once (default: 8)", count);
  }
  command.action(async (flags: Flags) => {
    const { runVerb } = await import("./run.ts");
    process.exitCode = await runVerb(verb, flags);
  });
}

function truth(value: string): boolean {
  if (value !== "true" && value !== "false") throw new InvalidArgumentError("It takes true or false.");
  return value === "true";
}

function count(value: string): number {
  if (!/^[1-9]\d{0,2}$/.test(value)) throw new InvalidArgumentError("It takes a number from 1 to 999.");
  return Number(value);
}

function duration(value: string): number {
  const ms = parseDuration(value);
  if (!ms) throw new InvalidArgumentError("It takes a duration over 0, such as 90s or 1h30m.");
  return ms;
}
