import { fingerprint } from "../../json/fingerprint.ts";
import { dig, stringAt, type Fields } from "../../json/narrow.ts";
import { describeKind } from "../../kube/discovery.ts";
import { describe, refOf, type KubeObject, type Manifest, type Meta, type Ref } from "../../kube/objects.ts";
import { withSecretData } from "../../kube/secret-data.ts";
import type { Reads } from "./cluster.ts";
import { driftOf } from "./drift.ts";
import { apply, remove, type Effect } from "./effects.ts";
import { source } from "./source.ts";

/** A hash of what was last applied. It tells a change of ours from drift, and shows that a field was dropped. */
const APPLIED = "watchkeeper.dev/applied";
const MANAGER = "watchkeeper-owner";

/** A manifest without `apiVersion` and `kind`. Its namespace defaults to its owner's. */
export interface Child extends Fields {
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
}

/** How an owner's children of one kind stand. */
export interface Owned {
  /** They are not as they should be. */
  stale: boolean;
  /** The first difference, as a sentence. */
  reason: string;
  /** What a state invokes to put them right. */
  writes: Effect[];
}

interface Found {
  ref: Ref;
  deleting: boolean;
  /** Set only for an object that {@link own} made. Of any other, no content is kept. */
  child?: { owner: string; content: Fields; ours: unknown };
}

const anyKind = source({
  select: (object): Found => ({
    ref: refOf(object),
    deleting: object.metadata.deletionTimestamp !== undefined,
    child: childOf(object),
  }),
  index: (_, { child }) => (child ? [child.owner] : []),
});

/**
 * Compares an owner's children of one kind with the `wanted` ones. The writes create, repair and delete them, and
 * the garbage collector removes them with their owner. An object that is someone else's is never touched, and with
 * `wanted` undefined, as for an invalid spec, nothing is.
 */
export function own(
  cluster: Reads,
  owner: Meta,
  kind: { apiVersion: string; kind: string },
  wanted: Child[] | undefined,
): Owned {
  if (!wanted || owner.deleting) return summary([]);
  const resource = cluster.served(kind);
  if (!resource) return summary(wanted.map(() => ({ reason: `${describeKind(kind)} is not served.` })));
  const children = { ...anyKind, kind };
  const manifests = wanted.map((child) => manifestOf(owner, { ...child, ...kind }, resource.namespaced));
  const names = new Set(manifests.map((manifest) => describe(refOf(manifest))));
  if (names.size < manifests.length) throw new Error(`two children of kind ${kind.kind} have the same name`);
  const unwanted = cluster
    .list(children, { namespace: owner.namespace, key: owner.uid })
    .filter(({ ref, deleting }) => !deleting && !names.has(describe(ref)));
  return summary([
    ...manifests.flatMap(
      (manifest) => difference(owner, manifest, cluster.get(children, manifest.metadata)) ?? [],
    ),
    ...unwanted.map(({ ref }) => ({ reason: `${describe(ref)} is no longer wanted.`, write: remove(ref) })),
  ]);
}

interface Difference {
  reason: string;
  write?: Effect;
}

function summary(differences: Difference[]): Owned {
  const writes = differences.flatMap(({ write }) => write ?? []);
  return { stale: differences.length > 0, reason: differences[0]?.reason ?? "", writes };
}

function difference(owner: Meta, manifest: Manifest, found: Found | undefined): Difference | undefined {
  const [name, write] = [describe(refOf(manifest)), apply(manifest, { manager: MANAGER })];
  if (!found) return { reason: `${name} does not exist yet.`, write };
  if (found.child?.owner !== owner.uid) return { reason: `${name} exists, and is not this ${owner.kind}'s.` };
  if (found.deleting) return { reason: `${name} is being deleted.` };
  const [now, last] = [manifest, found.child.content].map((of) =>
    dig(of, "metadata", "annotations", APPLIED),
  );
  if (now !== last) return { reason: `${name} is out of date.`, write };
  const path = driftOf(
    { ...manifest, metadata: marksOf(manifest.metadata) },
    found.child.content,
    found.child.ours,
  );
  return path && { reason: `${name} differs at ${path.join(".")}.`, write };
}

function manifestOf(owner: Meta, child: Child & Manifest, namespaced: boolean): Manifest {
  const { apiVersion, kind, name, uid } = owner;
  const namespace = namespaced ? (child.metadata.namespace ?? owner.namespace) : undefined;
  // The garbage collector would look for the owner beside the child, and delete the child.
  if (owner.namespace && namespace !== owner.namespace)
    throw new Error(
      `${describe(owner)} cannot own ${child.kind} ${child.metadata.name} outside its namespace`,
    );
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const annotations = { ...child.metadata.annotations, [APPLIED]: fingerprint(child).slice(0, 16) };
  return withSecretData({
    ...child,
    metadata: { ...child.metadata, namespace, annotations, ownerReferences },
  });
}

function childOf(object: KubeObject): Found["child"] {
  const { ownerReferences, managedFields } = object.metadata;
  const owner = ownerReferences?.find(({ controller }) => controller)?.uid;
  if (!owner || !stringAt(object.metadata, "annotations", APPLIED)) return undefined;
  const ours = dig(
    managedFields?.find(({ manager }) => manager === MANAGER),
    "fieldsV1",
  );
  return { owner, content: { ...object, metadata: marksOf(object.metadata), status: undefined }, ours };
}

function marksOf(metadata: unknown): Fields {
  return { labels: dig(metadata, "labels"), annotations: dig(metadata, "annotations") };
}
