import { z } from "zod";
import type { Actor } from "../engine/actors/actor.ts";
import type { Engine } from "../engine/engine.ts";
import { byteOrder } from "../json/canonical.ts";

export const actorQuery = z.object({
  machine: z.string().optional(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  /** A full state, or a phase. */
  state: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(5000).default(500),
  /** The `next` of the page before. */
  after: z.string().optional(),
});

export interface ActorSummary {
  machine: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
  state: string;
  since: string;
  reason: string;
}

export function listActors(
  engine: Engine,
  query: z.infer<typeof actorQuery>,
): { actors: ActorSummary[]; next: string | null } {
  const after = Buffer.from(query.after ?? "", "base64url").toString();
  const found = [...engine.actors()].flatMap((actor) => {
    const { machine, key, state, object } = actor.journal.record;
    const { namespace = "", name } = object;
    const cursor = `${machine} ${namespace} ${name} ${key}`;
    const named =
      (query.machine ?? machine) === machine &&
      (query.namespace ?? namespace) === namespace &&
      (query.name ?? name) === name;
    const inState = `${state}.`.startsWith(`${query.state ?? state}.`);
    return named && inState && byteOrder(cursor, after) > 0 ? [{ cursor, actor }] : [];
  });
  const page = found.sort((a, b) => byteOrder(a.cursor, b.cursor)).slice(0, query.limit);
  const last = found.length > page.length ? page.at(-1) : undefined;
  return {
    actors: page.map(({ actor }) => summaryOf(actor)),
    next: last ? Buffer.from(last.cursor).toString("base64url") : null,
  };
}

function summaryOf({ journal: { record }, waitingFor }: Actor): ActorSummary {
  const { machine, object, uid, state, since, reason } = record;
  const { kind, namespace = "", name } = object;
  return {
    machine,
    kind,
    namespace,
    name,
    uid,
    state,
    since: new Date(since).toISOString(),
    reason: waitingFor ?? reason,
  };
}
