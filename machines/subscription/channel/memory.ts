import { backoff, listAt, sameJson, stringAt, type Outcome } from "watchkeeper";
import { z } from "zod";

/** A uid stays ours for this long after its entry is gone, in case a stale writer brings the entry back. */
const REMEMBERED_MS = 24 * 3_600_000;
const MOST_REMEMBERED = 5000;

const ownedSchema = z.object({
  /** The Subscription's namespace. */
  namespace: z.string().optional(),
  goneAt: z.number().optional(),
  /** A reply from the server, not just the cache, showed that the entry is gone. */
  confirmed: z.boolean().optional(),
  /** The server stores `intent` as `stored`, having pruned or defaulted fields. */
  altered: z.object({ intent: z.unknown(), stored: z.unknown() }).optional(),
  /** The last attempt at `intent` (`null` for a removal) failed. An `isolated` one is retried by itself. */
  setback: z
    .object({
      intent: z.unknown(),
      message: z.string().optional(),
      isolated: z.boolean(),
      attempts: z.number(),
      retryAt: z.number(),
    })
    .optional(),
});
export type Owned = z.infer<typeof ownedSchema>;

/** The uids whose entries are ours to change. */
export const memorySchema = z.record(z.string(), ownedSchema);
export type Memory = z.infer<typeof memorySchema>;

/** What a write or a read was for. */
export const noteSchema = z.object({
  puts: z.array(z.string()),
  removes: z.array(z.string()),
  rewrites: z.array(z.string()),
});
export type Note = z.infer<typeof noteSchema>;

export function afterFailover(memory: Memory): Memory {
  return Object.fromEntries(
    Object.entries(memory).map(([uid, { namespace, goneAt }]) => [uid, { namespace, goneAt }]),
  );
}

/** A list's entries by uid. Those without one are under `undefined`. */
export function byUid(entries: unknown[]): Map<string | undefined, unknown[]> {
  const found = new Map<string | undefined, unknown[]>();
  for (const entry of entries) {
    const uid = stringAt(entry, "uid");
    found.set(uid, [...(found.get(uid) ?? []), entry]);
  }
  return found;
}

/** Takes in what the server answered. */
export function learn(owned: Map<string, Owned>, outcome: Outcome, now: number): void {
  if (outcome.result === "conflict") return;
  const { effect } = outcome;
  const { puts, removes } = noteSchema.parse(effect.note);
  const sent = byUid("body" in effect ? listAt(effect.body, "spec", "subscribers") : []);
  const stored = byUid(outcome.result === "done" ? listAt(outcome.object, "spec", "subscribers") : []);
  const mixed = puts.length > 0 && puts.length + removes.length > 1;

  for (const uid of [...puts, ...removes]) {
    const { namespace, goneAt = now, setback } = owned.get(uid) ?? {};
    const [intent = null] = sent.get(uid) ?? [];
    const [kept] = stored.get(uid) ?? [];
    const fail = (message: string | undefined, isolated: boolean): void => {
      const attempts = message && isolated ? (setback?.attempts ?? 0) + 1 : 0;
      const retryAt = attempts > 0 ? now + backoff(attempts) : 0;
      owned.set(uid, { namespace, setback: { intent, message, isolated, attempts, retryAt } });
    };
    // A refused batch does not say whose change was at fault, so nobody is blamed until each has gone alone.
    if (outcome.result === "failed")
      fail(outcome.refused && mixed ? undefined : outcome.message, outcome.refused);
    else if (intent === null)
      owned.set(uid, kept === undefined ? { namespace, goneAt, confirmed: true } : { namespace });
    else if (outcome.result === "gone") owned.set(uid, { namespace });
    else if (kept === undefined) fail("the server does not keep spec.subscribers for this kind", true);
    else
      owned.set(uid, { namespace, altered: sameJson(intent, kept) ? undefined : { intent, stored: kept } });
  }
}

export function forgetOld(owned: Map<string, Owned>, now: number): void {
  const gone = [...owned].flatMap(([uid, { goneAt }]) => (goneAt === undefined ? [] : [{ uid, goneAt }]));
  for (const [i, { uid, goneAt }] of gone.sort((a, b) => b.goneAt - a.goneAt).entries()) {
    if (i >= MOST_REMEMBERED || now - goneAt > REMEMBERED_MS) owned.delete(uid);
  }
}
