import { styleText } from "node:util";
import type { Actor, Handle, Result } from "../../../machines/apply/index.ts";
import { groupVersion } from "../../kube/objects.ts";
import { printable } from "../../log/log.ts";
import { isDryRun, type Flags, type Verb } from "./options.ts";
import { Progress } from "./progress.ts";

const COLOURS: Record<string, "green" | "red" | "cyan"> = { "+": "green", "-": "red", "@": "cyan" };
/** States whose reason the user must see. */
const TROUBLE = /\.(?:failed|timedOut|retained|alreadyGone)$/;

/** Results go to standard output, and all else to standard error, until the function that is returned is called. */
export function printRun({ events, actors }: Handle, verb: Verb, flags: Flags): () => void {
  const progress = new Progress(process.stderr, actors, nameOf);
  const tell = (kind: string, text: string, actor?: Actor): void => {
    const about = actor ? [actor.source, nameOf(actor)] : [];
    progress.clear();
    process.stderr.write(`${printable([kind, ...about, text].filter(Boolean).join(": "))}\n`);
  };
  // A reader that stops early, as `head` does, must not end a run half way.
  process.stdout.on("error", () => {});
  events.on("step", (actor, step) => progress.stepped(actor, step));
  events.on("warning", (text, actor) => tell("warning", text, actor));
  events.on("result", (result) => {
    const { state, reason } = result;
    const dryRun = isDryRun(verb, flags);
    progress.clear();
    if (flags.output === "json") process.stdout.write(jsonLine(result, dryRun));
    else for (const line of linesOf(result, verb, dryRun)) process.stdout.write(`${line}\n`);
    if (TROUBLE.test(state)) tell(/failed|timedOut/.test(state) ? "error" : "warning", reason, result);
    else if (state.startsWith("ready.") && reason.includes(" ")) tell("note", reason, result);
    if (result.unvalidated) tell("warning", "Unvalidated: its namespace or CRD does not exist yet.", result);
  });
  return () => progress.stop();
}

/** `deployment.apps/web`, as kubectl has it. */
function nameOf({ ref: { apiVersion, kind, name } }: Actor): string {
  const { group } = groupVersion(apiVersion);
  return printable(`${kind.toLowerCase()}${group && `.${group}`}/${name}`);
}

export function linesOf(result: Result, verb: Verb, dryRun = false): string[] {
  if (verb === "diff") return diffLines(result);
  const lines = [`${nameOf(result)} ${result.outcome}`];
  if (result.job) lines.push(`job.batch/${result.job} created`);
  return lines.map((line) => `${line}${dryRun ? " (dry run)" : ""}`);
}

function jsonLine({ ref, ...rest }: Result, dryRun: boolean): string {
  return `${JSON.stringify({ ...ref, ...rest, dryRun })}\n`;
}

function diffLines(result: Result): string[] {
  const lines = result.diff?.trimEnd().split("\n") ?? [];
  if (result.unvalidated) lines.unshift(`# ${nameOf(result)} is unvalidated, and shown from its manifest`);
  if (result.job) lines.push(`# ${nameOf(result)} would start a Job`);
  const coloured = process.stdout.isTTY && process.stdout.hasColors();
  return lines.map((line) => {
    const [colour, text] = [coloured && COLOURS[line.charAt(0)], line.split("\t").map(printable).join("\t")];
    return colour ? styleText(colour, text) : text;
  });
}
