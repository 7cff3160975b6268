// Phrases that the page and the commands share. It runs in browsers too.
import { describe, type ObjectKey } from "../kube/objects.ts";
import type { EffectRecord, Trigger } from "../store/records.ts";
import type { ActorSummary, Cause, Query } from "./answers.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

export function phaseOf(state: string): string {
  return state.replace(/\..*/, "");
}

/** `3m 20s`: the two largest units. */
export function duration(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const parts = UNITS.map(([unit, size], i) => ({
    unit,
    count: Math.floor((seconds % (UNITS[i - 1]?.[1] ?? Infinity)) / size),
  }));
  const first = parts.findIndex(({ count }) => count > 0);
  const shown = parts.slice(first, first + 2).filter(({ count }) => count > 0);
  return shown.map(({ count, unit }) => `${count}${unit}`).join(" ") || "0s";
}

export function retryPhrase(retryAt: string, now: number): string {
  const wait = Date.parse(retryAt) - now;
  return wait > 0 ? `Next retry in ${duration(wait + 999)}.` : "A retry is due.";
}

export function pathOf({ namespace, name }: Pick<ObjectKey, "namespace" | "name">): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** What follows the count: `wait on Channel shop/orders`. */
export function causePhrase({ count, blocker, oldest }: Cause): string {
  const [waits, is] = count === 1 ? ["waits", "is"] : ["wait", "are"];
  if (oldest.paused) return `${is} paused`;
  return blocker ? `${waits} on ${describe(blocker)}` : `${is} in ${oldest.state}`;
}

export function triggerPhrase({ cause, object, fields = [], writers = [] }: Trigger): string {
  if (!object) return cause;
  if (cause === "request" || cause === "answer") return `${cause} from ${describe(object)}`;
  const what = fields.length > 0 ? `: ${fields.join(", ")}` : "";
  return `${describe(object)} ${cause}${what}${writers.length > 0 ? ` (by ${writers.join(", ")})` : ""}`;
}

export function effectPhrase({ name, type, target }: EffectRecord): string {
  return `${name}: ${type}${target ? ` ${describe(target)}` : ""}`;
}

export function replyPhrase({ status }: EffectRecord): string {
  if (status === undefined) return "not sent";
  return status === 0 ? "no reply" : String(status);
}

export function resumeCommand({ group, kind, namespace, name }: ActorSummary): string {
  const target = `${kind.toLowerCase()}${group && `.${group}`}/${name}`;
  return ["watchkeeper", "resume", target, ...(namespace ? ["-n", namespace] : [])].map(shellWord).join(" ");
}

/** People paste these commands, and some kinds allow any character in a name. */
function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, String(value)]],
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : "";
}
