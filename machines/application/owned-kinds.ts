// The kinds whose objects may carry an Application's reference. Once the spec stops listing a kind, nothing else leads
// to those references, so the Application itself holds the record: a state file can be lost, and a standby has its own.
import type { Reads } from "watchkeeper";
import { z } from "zod";
import { among, distinct, kindName, type GroupKind } from "./kinds.ts";
import { splitList } from "./text.ts";

/** `Deployment.apps,Service`. A kind is added before its first reference, and dropped after its last. */
export const OWNED_KINDS = "watchkeeper.dev/owned-kinds";

/**
 * The cache may not show a reference yet: its adoption is still on its way, or another leader added it and our watch
 * has gone silent. This outlasts a request and a watch's deadline together.
 */
const KIND_KEPT_MS = 720_000;

/** Memory times that wait, and stands in for an annotation that `kubectl replace` has wiped. */
export const ownedKindSchema = z.object({
  group: z.string(),
  kind: z.string(),
  unusedSince: z.number().optional(),
});
export type OwnedKind = z.infer<typeof ownedKindSchema>;

export interface KindRecord {
  remembered: OwnedKind[];
  /** The annotation's new value, if it must change. `null` removes it. */
  annotation?: string | null;
}

export function parseOwnedKinds(annotation: string | undefined): GroupKind[] {
  return splitList(annotation).map((name) => {
    const [kind = "", ...group] = name.split(".");
    return { group: group.join("."), kind };
  });
}

/** `used` have a reference or are about to get one. `unread` could not be searched, and so stay as they are. */
export function nextRecord(
  cluster: Reads,
  { recorded, remembered }: { recorded: GroupKind[]; remembered: OwnedKind[] },
  { used, unread }: { used: GroupKind[]; unread: GroupKind[] },
): KindRecord {
  const [isRecorded, isUsed, isUnread] = [among(recorded), among(used), among(unread)];
  const since = new Map(remembered.map((kind) => [kindName(kind), kind.unusedSince]));
  const kinds = distinct([...recorded, ...remembered, ...used]).map((kind): OwnedKind =>
    isUsed(kind) || isUnread(kind)
      ? kind
      : { ...kind, unusedSince: since.get(kindName(kind)) ?? cluster.now },
  );
  const text = textOf(kinds.filter((kind) => isUsed(kind) || (isRecorded(kind) && lasts(cluster, kind))));
  return {
    // Forgotten while the annotation still names it, a kind would begin its wait again.
    remembered: kinds.filter((kind) => isRecorded(kind) || lasts(cluster, kind)),
    annotation: text === textOf(recorded) ? undefined : text || null,
  };
}

export function lasts(cluster: Reads, { unusedSince }: OwnedKind): boolean {
  return unusedSince === undefined || !cluster.passed(unusedSince + KIND_KEPT_MS);
}

function textOf(kinds: GroupKind[]): string {
  return kinds.map(kindName).sort().join();
}
