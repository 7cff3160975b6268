// Phrases that the page and the commands share. It runs in browsers too.
import type { Pictured } from "../engine/define/picture.ts";
import { describe, keyText, type ObjectKey } from "../kube/objects.ts";
import type { EffectRecord, Trigger } from "../store/records.ts";
import type { ActorDetail, ActorSummary, Cause, Fleet, Query } from "./answers.ts";

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

export function phaseOf(state: string): string {
  return state.replace(/\..*/, "");
}

/** Whether a state is another, or lies inside it. */
export function isWithin(state: string, other: string): boolean {
  return `${state}.`.startsWith(`${other}.`);
}

/** What a chart writes in a state's box. */
export function stateLines({ name, invokes }: { name: string; invokes: string[] }): string[] {
  return [name.replace(/.*\./, ""), ...invokes.map((effect) => `do ${effect}`)];
}

export function isUnderway(state: string): boolean {
  return state.startsWith("pending") || state.startsWith("finalizing");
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

/** Nothing, if no write has failed or none would be sent. */
export function retryPhrase({ failures: [next], paused, held, retired }: ActorDetail, now: number): string {
  if (!next || paused || held || retired) return "";
  const wait = Date.parse(next.retryAt) - now;
  return wait > 0 ? `Next retry in ${duration(wait + 999)}.` : "A retry is due.";
}

export function pathOf({ namespace, name }: Pick<ObjectKey, "namespace" | "name">): string {
  return namespace ? `${namespace}/${name}` : name;
}

function isNamedForKind({ machine, kind }: ActorSummary): boolean {
  return machine === kind.toLowerCase();
}

/** `Subscription`, or `ConfigMap · routemap`: one machine may manage several kinds, and several machines one. */
export function kindPhrase(actor: ActorSummary): string {
  return isNamedForKind(actor) ? actor.kind : `${actor.kind} · ${actor.machine}`;
}

/** The same in a sentence: `ConfigMap shop/web (routemap)`. */
export function actorPhrase(actor: ActorSummary): string {
  return isNamedForKind(actor) ? describe(actor) : `${describe(actor)} (${actor.machine})`;
}

/** What follows the count: `wait on Channel shop/orders`. */
export function causePhrase({ count, blocker, oldest }: Cause): string {
  const [waits, is] = count === 1 ? ["waits", "is"] : ["wait", "are"];
  if (oldest.paused) return `${is} paused`;
  if (blocker) return `${waits} on ${describe(blocker)}`;
  // Only a failing write makes a settled actor stuck.
  return `${is} in ${oldest.state}${isUnderway(oldest.state) ? "" : ", with a write that fails"}`;
}

/** Counts the stuck actors whose causes are too small to be listed, if there are any. */
export function otherCausesPhrase({ causes, stuck }: Pick<Fleet, "causes" | "stuck">): string | undefined {
  const others = causes.reduce((rest, { count }) => rest - count, stuck);
  return others > 0 ? `and ${others} with ${others === 1 ? "another cause" : "other causes"}` : undefined;
}

/** The name under which `pictured` has an item's actor. */
export function picturedName(object: Pictured): string {
  return "name" in object ? keyText(object) : object.uid;
}

export function triggerPhrase({ cause, object, fields = [], writers = [] }: Trigger): string {
  if (!object) return cause;
  if (cause === "request" || cause === "answer") return `${cause} from ${describe(object)}`;
  const what = fields.length > 0 ? `: ${fieldsPhrase(fields)}` : "";
  return `${describe(object)} ${cause}${what}${writers.length > 0 ? ` (by ${writers.join(", ")})` : ""}`;
}

/** Siblings share their path: `spec.{channel, reply}`. */
function fieldsPhrase(fields: string[]): string {
  const parentOf = (field: string): string => field.slice(0, field.lastIndexOf(".") + 1);
  const groups = Array.from(new Set(fields.map(parentOf)), (parent) => {
    const names = fields
      .filter((field) => parentOf(field) === parent)
      .map((field) => field.slice(parent.length));
    return parent && names.length > 1 ? `${parent}{${names.join(", ")}}` : parent + names.join(", ");
  });
  return groups.join(", ");
}

export function effectPhrase({ name, type, target }: EffectRecord): string {
  return `${name === type ? "" : `${name}: `}${type}${target ? ` ${describe(target)}` : ""}`;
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
