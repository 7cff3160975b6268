import {
  backoff,
  dig,
  fieldsAt,
  sameJson,
  type Cluster,
  type Meta,
  type ObjectKey,
  type Observed,
  type Outcome,
  type OwnerReference,
  type Ref,
} from "watchkeeper";
import { z } from "zod";
import { VALUE, type Annotations } from "../annotations.ts";
import { membersOf } from "../members.ts";
import { isOurs, referenceTo } from "../ownership.ts";
import { memberMailbox, type Edit } from "./mailbox.ts";

/** The actor outlives its last write by this long, to notice if another writer undoes it. */
const LINGER_MS = 60_000;
const FREE_REPEATS = 3;
/** A missing right hits every member, so at the engine's pace the retries would flood the server and the log. */
const FORBIDDEN_MS = 600_000;

/**
 * The engine slows down only an identical write. These never are: a Deployment's annotations name its generation,
 * and a live read comes before each attempt at the owners.
 */
const streakSchema = z.object({ of: z.string(), times: z.number(), at: z.number() }).optional();
type Streak = z.infer<typeof streakSchema>;

export const memorySchema = z.object({
  wroteAt: z.number().optional(),
  annotated: streakSchema,
  failed: streakSchema,
  /** The last attempt to annotate, if it was forbidden. */
  forbidden: z.object({ message: z.string(), at: z.number() }).optional(),
});
export type Memory = z.infer<typeof memorySchema>;

export interface Observation {
  /** Absent once there is nothing left to do or to watch for. */
  target?: Ref;
  /** The new list, if it differs. */
  owners?: OwnerReference[];
  /** Applications that want to own the member, and that the server has not just vouched for. */
  unconfirmed: Meta[];
  annotations?: Annotations;
  /** Why a wanted write has to wait. */
  setback?: string;
}

export function observe(key: ObjectKey, cluster: Cluster, before: Memory): Observed<Observation, Memory> {
  const memory = cluster.outcomes.reduce((known, outcome) => learn(known, outcome, cluster.now), before);
  const requests = cluster.requests(memberMailbox);
  const needed = requests.length > 0 || !cluster.passed((memory.wroteAt ?? 0) + LINGER_MS);
  const resource = needed ? cluster.served(key) : undefined;
  const member = resource && cluster.get(membersOf(resource), key);
  if (!resource || !member) return { observation: { unconfirmed: [] }, memory: {} };

  const target = {
    apiVersion: resource.apiVersion,
    kind: key.kind,
    namespace: key.namespace,
    name: key.name,
  };
  const edits = requests
    .filter(({ paused, body }) => !paused && sameJson(body.member, member))
    .map(({ body }) => body);
  const { failed } = memory;
  for (const request of requests)
    if (failed && changesOwners(request.body)) cluster.answer(request, "refused");

  const wanted = edits.find(({ annotations }) => annotations)?.annotations;
  const delay = wanted && delayOf(wanted, cluster, memory);
  const refused = edits.some(changesOwners) && mustWait(cluster, failed, 0);
  return {
    observation: {
      target,
      ...planOwners(member.owners, refused ? [] : edits, cluster.outcomes),
      annotations: delay ? undefined : wanted,
      setback: refused ? `Cannot change its owners: ${failed?.of}` : delay,
    },
    memory,
  };
}

const changesOwners = ({ adoptBy, releaseBy }: Edit): boolean =>
  adoptBy !== undefined || releaseBy !== undefined;

/** The annotations without the one that names a generation. */
const gistOf = (annotations: unknown): string =>
  Object.entries(fieldsAt(annotations) ?? {})
    .filter(([name]) => name.startsWith("kappnav."))
    .join();

/** Why the annotations have to wait, if they do. */
function delayOf(
  wanted: Annotations,
  cluster: Cluster,
  { forbidden, annotated }: Memory,
): string | undefined {
  if (forbidden && !cluster.passed(forbidden.at + FORBIDDEN_MS))
    return `Cannot annotate it: ${forbidden.message}`;
  const undone = annotated?.of === gistOf(wanted) && mustWait(cluster, annotated, FREE_REPEATS);
  return undone
    ? `${cluster.rivals.join(" or ") || "Another writer"} keeps undoing our write of ${VALUE}.`
    : undefined;
}

function mustWait(cluster: Cluster, streak: Streak, free: number): boolean {
  return (
    streak !== undefined && streak.times > free && !cluster.passed(streak.at + backoff(streak.times - free))
  );
}

function learn(memory: Memory, outcome: Outcome, at: number): Memory {
  const { name, effect, result } = outcome;
  if (name === "annotate") {
    if (result === "failed" && outcome.status === 403)
      return { ...memory, forbidden: { message: outcome.message, at } };
    if (result !== "done") return memory;
    const of = gistOf(dig(effect, "body", "metadata", "annotations"));
    const times = memory.annotated?.of === of ? memory.annotated.times + 1 : 1;
    return { ...memory, wroteAt: at, annotated: { of, times, at }, forbidden: undefined };
  }
  if (result === "failed")
    return { ...memory, failed: { of: outcome.message, times: (memory.failed?.times ?? 0) + 1, at } };
  return name === "writeOwners" && result === "done" ? { ...memory, wroteAt: at, failed: undefined } : memory;
}

/**
 * During `kubectl delete --cascade=orphan` the collector strips the references, and putting one back from a stale
 * cache would delete the member. So an adoption rests on a live read, and on that only for the write that follows it.
 */
function planOwners(
  current: readonly OwnerReference[],
  edits: Edit[],
  outcomes: readonly Outcome[],
): Pick<Observation, "owners" | "unconfirmed"> {
  const live = outcomes.flatMap(
    (outcome) => (outcome.result === "done" && outcome.effect.type === "read" && outcome.object) || [],
  );
  const isConfirmed = (claimant: Meta): boolean =>
    live.some(
      ({ metadata: { uid, generation, deletionTimestamp } }) =>
        uid === claimant.uid && generation === claimant.generation && !deletionTimestamp,
    );
  const claimants = edits.flatMap(({ adoptBy }) => adoptBy ?? []);
  const adopting = claimants.filter(isConfirmed);
  // A reference to an earlier Application of the same name, as in a restored backup, is replaced.
  const isDropped = (owner: OwnerReference): boolean =>
    isOurs(owner) &&
    (edits.some(({ releaseBy }) => releaseBy === owner.uid) ||
      adopting.some(({ name }) => name === owner.name));
  const owners = [...current.filter((owner) => !isDropped(owner)), ...adopting.map(referenceTo)];
  return {
    owners: sameJson(owners, current) ? undefined : owners,
    unconfirmed: claimants.filter((claimant) => !isConfirmed(claimant)),
  };
}
