import { fieldsAt, isFields, type Fields } from "../../json/narrow.ts";
import { describe, refOf, type KubeObject } from "../../kube/objects.ts";
import type { EmbeddedCluster } from "../embedded/cluster.ts";

/** Kinds and fields that tell how a state was reached, not what it is. */
const HISTORIC_KINDS = new Set(["Event", "Lease", "CustomResourceDefinition"]);
const HISTORIC_FIELDS = new Set(["lastTransitionTime", "lastUpdateTime", "observedGeneration"]);

/** Given an object and all the others, the part that two runs must agree on. `undefined` leaves the object out. */
export type Comparable = (object: KubeObject, all: KubeObject[]) => unknown;

/** What the cluster holds, by object. */
export function outcomeOf({ server }: EmbeddedCluster, comparable: Comparable = (object) => object): Fields {
  const all = server.storage
    .list()
    .flatMap(({ object }) => (HISTORIC_KINDS.has(object.kind) ? [] : [object]));
  const parts = all.map((object) => [describe(refOf(object)), comparable(structuredClone(object), all)]);
  return fieldsAt(JSON.parse(JSON.stringify(Object.fromEntries(parts), withoutHistory))) ?? {};
}

function withoutHistory(key: string, value: unknown): unknown {
  if (HISTORIC_FIELDS.has(key)) return undefined;
  if (key !== "metadata" || !isFields(value)) return value;
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = value;
  return { labels, annotations, finalizers, ownerReferences, deleting: deletionTimestamp !== undefined };
}
