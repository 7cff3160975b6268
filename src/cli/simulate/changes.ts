import { mergePatch } from "../../json/compare.ts";
import type { Fields } from "../../json/narrow.ts";
import { refOf, type KubeObject, type Ref } from "../../kube/objects.ts";
import type { Stored } from "../../testing/embedded/storage.ts";

export type Write =
  /** `body` is the new object, or a merge patch. A Secret's is left out. */
  | (Ref & { action: "create" | "update" | "delete"; body?: Fields })
  /** An effect outside the cluster. */
  | { action: "call"; name: string };

/** What differs between two states of a cluster, object by object, leaving out Events. */
export function netWrites(before: Stored[], after: Stored[]): Write[] {
  const [old, current] = [byUid(before), byUid(after)];
  const writes: Write[] = [];
  for (const [uid, object] of old) if (!current.has(uid)) writes.push({ action: "delete", ...refOf(object) });
  for (const [uid, object] of current) {
    const was = old.get(uid);
    const body = mergePatch(was && contentOf(was), contentOf(object));
    if (!body || object.kind === "Event") continue;
    writes.push({
      action: was ? "update" : "create",
      ...refOf(object),
      body: object.kind === "Secret" ? undefined : body,
    });
  }
  return writes;
}

function byUid(stored: Stored[]): Map<string, KubeObject> {
  return new Map(stored.map(({ object }) => [object.metadata.uid, object]));
}

/** Without what the server keeps for itself. */
function contentOf({ metadata, ...content }: KubeObject): Fields {
  const { namespace, name, labels, annotations, finalizers, ownerReferences, deletionTimestamp } = metadata;
  const { apiVersion, kind } = content;
  const own = { namespace, name, labels, annotations, finalizers, ownerReferences, deletionTimestamp };
  return Object.assign({ apiVersion, kind, metadata: own }, content);
}
