import { listAt, numberAt, sameJson, source, stringAt, Unknown } from "watchkeeper";
import type { Cluster, ObjectKey, Observed, Ref, Request } from "watchkeeper";
import { SUBSCRIPTION, subscriptions } from "../spec.ts";
import { nextBatch, writeOf, type Change, type Write } from "./batch.ts";
import { channelMailbox, type Answer, type Entry, type Intent } from "./mailbox.ts";
import { byUid, forgetOld, learn, noteSchema, type Memory, type Owned } from "./memory.ts";

export interface Observation {
  key: ObjectKey;
  /** Absent if the kind is not served. */
  target?: Ref;
  exists: boolean;
  unreadable?: string;
  /** Somebody is asking for something, or an entry is ours. */
  needed: boolean;
  write?: Write;
  /** Removals that the cache shows as done, and no reply has yet. */
  unconfirmed: string[];
  /** Why a change is waiting to be retried. */
  refusal?: string;
  entries: unknown[];
  /** The uids that are ours, each with its answer if it has one. */
  ours: Record<string, Answer["state"] | "unanswered">;
  /** The Subscriptions whose entries the last write replaced. */
  rewritten: (Ref & { uid: string })[];
}

const lists = source({
  select: ({ spec, status }) => ({
    entries: listAt(spec, "subscribers"),
    verdicts: Object.fromEntries(listAt(status, "subscribers").map(verdictOf)),
  }),
});

function verdictOf(item: unknown): [string, Answer] {
  const ready = stringAt(item, "ready");
  const answer: Answer =
    ready === "False"
      ? { state: "rejected", message: stringAt(item, "message") }
      : { state: ready === "True" ? "accepted" : "added" };
  return [`${stringAt(item, "uid")}@${numberAt(item, "observedGeneration")}`, answer];
}

export function observe(key: ObjectKey, cluster: Cluster, memory: Memory): Observed<Observation, Memory> {
  const kind = { group: key.group, kind: key.kind };
  const requests = new Map(cluster.requests(channelMailbox).map((request) => [request.from.uid, request]));
  const owned = new Map(Object.entries(memory));
  for (const outcome of cluster.outcomes) learn(owned, outcome, cluster.now);
  for (const [uid, { from }] of requests) if (!owned.has(uid)) owned.set(uid, { namespace: from.namespace });

  const read = cluster.attempt(() => {
    const resource = cluster.served(kind);
    return { resource, list: resource && cluster.get({ ...lists, kind }, key) };
  });
  const { resource, list } = read instanceof Unknown ? {} : read;
  const observation: Observation = {
    key,
    target: resource && {
      apiVersion: resource.apiVersion,
      kind: key.kind,
      namespace: key.namespace,
      name: key.name,
    },
    exists: list !== undefined,
    needed: requests.size > 0,
    unconfirmed: [],
    entries: list?.entries ?? [],
    ours: {},
    rewritten: rewrittenBy(cluster, requests),
  };
  if (read instanceof Unknown) {
    for (const request of requests.values())
      cluster.answer(request, { state: "failed", message: read.message });
    return {
      observation: { ...observation, unreadable: read.message, needed: true },
      memory: Object.fromEntries(owned),
    };
  }

  const listed = byUid(observation.entries);
  const changes: Change[] = [];
  for (const [uid, record] of owned) {
    const [request, stored = []] = [requests.get(uid), listed.get(uid)];
    if (!request && stored.length === 0) {
      if (record.goneAt === undefined) owned.set(uid, { namespace: record.namespace, goneAt: cluster.now });
      continue;
    }
    const intent = request?.body ?? unspokenIntent(cluster, uid, record);
    const wanted = intent === "remove" ? null : intent === "keep" ? stored[0] : intent;
    const setback = sameJson(record.setback?.intent, wanted) ? record.setback : undefined;
    const confirmed = record.confirmed === true && stored.length === 0 && wanted === null;
    if (record.goneAt !== undefined && wanted !== null) owned.set(uid, { namespace: record.namespace });

    let answer: Answer | undefined = setback?.message
      ? { state: "failed", message: setback.message }
      : undefined;
    if (wanted === null && stored.length === 0) {
      if (confirmed || !resource) answer = { state: "removed" };
      else observation.unconfirmed.push(uid);
    } else if (wanted !== null && holds(stored, wanted, record)) {
      answer = typeof intent === "string" ? undefined : verdictOn(intent, list?.verdicts);
    } else if (list && !request?.paused) {
      changes.push({ uid, entry: wanted, setback });
      observation.refusal ??= setback?.message;
    }
    if (request && answer) cluster.answer(request, answer);
    observation.ours[uid] = answer?.state ?? "unanswered";
    observation.needed = true;
  }
  forgetOld(owned, cluster.now);
  const batch = nextBatch(changes, (time) => cluster.passed(time));
  // Confirmations ride only with a batch that has not been refused, or they would share its fate.
  const riders = batch[0]?.setback?.isolated ? [] : observation.unconfirmed;
  if (batch.length > 0) observation.write = writeOf(observation.entries, batch, riders);
  return { observation, memory: Object.fromEntries(owned) };
}

/** An entry of ours that nobody asks about: its Subscription has vanished, has moved on, or is not yet observed. */
function unspokenIntent(cluster: Cluster, uid: string, { namespace, confirmed }: Owned): Intent {
  return confirmed || cluster.list(subscriptions, { namespace, key: uid }).length === 0 ? "remove" : "keep";
}

function holds(stored: unknown[], wanted: unknown, { altered }: Owned): boolean {
  if (stored.length > 1) return false;
  const asAltered =
    altered !== undefined && sameJson(altered.intent, wanted) && sameJson(altered.stored, stored[0]);
  return asAltered || sameJson(stored[0], wanted);
}

function verdictOn({ uid, generation }: Entry, verdicts: Record<string, Answer> = {}): Answer {
  return verdicts[`${uid}@${generation}`] ?? { state: "added" };
}

function rewrittenBy(
  { outcomes }: Cluster,
  requests: Map<string, Request<Intent, Answer>>,
): Observation["rewritten"] {
  return outcomes
    .flatMap((outcome) =>
      outcome.result === "done" && outcome.changed ? noteSchema.parse(outcome.effect.note).rewrites : [],
    )
    .flatMap((uid) => requests.get(uid)?.from ?? [])
    .map(({ namespace, name, uid }) => ({ ...SUBSCRIPTION, namespace, name, uid }));
}
