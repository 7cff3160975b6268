import { z } from "zod";
import { listAt } from "../json/narrow.ts";
import { keyText } from "../kube/objects.ts";
import type { NumberedStep } from "../store/reader.ts";
import type { ActorRecord } from "../store/records.ts";
import { MOST_ACTORS, type ActorSummary, type Answers, type HistoryStep } from "./answers.ts";
import type { Subject } from "./subject.ts";
import { isUnderway, isWithin } from "./wording.ts";

export const actorQuery = z.object({
  machine: z.string().optional(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  /** A full state, or a phase. */
  state: z.string().optional(),
  /** `group/kind/namespace/name` of the object that they wait for. */
  blocker: z.string().optional(),
  search: z.string().trim().toLowerCase().optional(),
  show: z.enum(["living", "stuck", "paused", "retired", "all"]).default("living"),
  order: z.enum(["name", "stuck"]).default("name"),
  limit: z.coerce.number().int().min(1).max(MOST_ACTORS).default(500),
  /** The `next` of the page before. */
  after: z.string().optional(),
});
type ActorQuery = z.infer<typeof actorQuery>;

export function listActors(subject: Subject, query: ActorQuery): Answers["actors"] {
  const after = Buffer.from(query.after ?? "", "base64url").toString();
  const found = candidates(subject, query).filter((record) => matches(record, query));
  const rest = found
    .map((record) => ({ record, cursor: cursorOf(record, query) }))
    .filter(({ cursor }) => cursor > after)
    .sort((a, b) => (a.cursor < b.cursor ? -1 : 1));
  const page = rest.slice(0, query.limit);
  const last = rest.length > page.length ? page.at(-1) : undefined;
  return {
    actors: page.map(({ record }) => summaryOf(record)),
    total: found.length,
    next: last ? Buffer.from(last.cursor).toString("base64url") : null,
  };
}

function candidates(subject: Subject, query: ActorQuery): ActorRecord[] {
  const { show } = query;
  if (show === "retired") return subject.reader().retired(query);
  if (show === "all") return [...subject.living(), ...subject.reader().retired(query)];
  if (show === "living") return subject.living();
  return subject.living().filter(show === "stuck" ? isStuck : ({ paused }) => paused);
}

function matches({ machine, object, state, reason, blocker }: ActorRecord, query: ActorQuery): boolean {
  const { namespace = "", name } = object;
  return (
    (query.machine ?? machine) === machine &&
    (query.namespace ?? namespace) === namespace &&
    (query.name ?? name) === name &&
    (query.state === undefined || isWithin(state, query.state)) &&
    (query.blocker === undefined || query.blocker === (blocker ? keyText(blocker) : "")) &&
    (!query.search || `${namespace}/${name}\n${state}\n${reason}`.toLowerCase().includes(query.search))
  );
}

function cursorOf(record: ActorRecord, { order }: ActorQuery): string {
  const { machine, object, key } = record;
  const rank = order === "stuck" && isStuck(record) ? 0 : 1;
  return [rank, machine, object.namespace, object.name, key].join(" ");
}

/** Whether somebody may have to look at it. */
export function isStuck({ state, paused, ledger, retired }: ActorRecord): boolean {
  return (
    retired === undefined && (isUnderway(state) || paused === true || listAt(ledger, "attempts").length > 0)
  );
}

export function summaryOf(record: ActorRecord): ActorSummary {
  const { machine, key, object, uid, state, since, reason, paused = false, retired } = record;
  const { group, kind, namespace = "", name } = object;
  const standing = { state, since: timeOf(since), reason, paused, retired: retired !== undefined };
  return { machine, key, group, kind, namespace, name, uid, ...standing };
}

export function historyStep(step: NumberedStep): HistoryStep {
  return { ...step, at: timeOf(step.at) };
}

export function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
