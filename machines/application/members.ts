import {
  groupVersion,
  health,
  source,
  statusExpectedOf,
  Unknown,
  type ApiResource,
  type Health,
  type KubeObject,
  type ObjectKey,
  type OwnerReference,
  type Reads,
  type Source,
  type StatusExpected,
} from "watchkeeper";
import { annotatedOf, type Annotated } from "./annotations.ts";
import { APPLICATION, kindName } from "./kinds.ts";
import { keysOfLabels, keysOfSelector, matches, type Labels, type Selector } from "./selector.ts";
import { scopeOf, type Scope } from "./spec.ts";

/** What is kept of any object that could be a member. A change to anything else wakes nobody. */
export interface Member {
  key: ObjectKey;
  uid: string;
  deleting: boolean;
  labels: Labels;
  owners: readonly OwnerReference[];
  annotated: Annotated;
  /** An Application is judged by its own members, never by its stored status. Anything else is judged on arrival. */
  basis: { scope: Scope } | { health: Health; creationTimestamp?: string };
}

/** Shared, since most members have it and the cache keeps them all. */
const NO_OWNERS: Member["owners"] = [];

export function selectMember(object: KubeObject): Member {
  const { apiVersion, kind, metadata } = object;
  const { namespace, name, uid, labels = {}, ownerReferences: owners = NO_OWNERS } = metadata;
  const key = { group: groupVersion(apiVersion).group, kind, namespace, name };
  const annotated = annotatedOf(object);
  const deleting = metadata.deletionTimestamp !== undefined;
  const basis =
    kindName(key) === kindName(APPLICATION) ? { scope: scopeOf(object) } : verdictOn(object, annotated);
  return { key, uid, deleting, labels, owners, annotated, basis };
}

function verdictOn(object: KubeObject, annotated: Annotated): Member["basis"] {
  const { metadata } = object;
  const generation = annotated.generation?.first ?? metadata.generation;
  // Whether a status is really expected takes a read, so `judge` settles that.
  const verdict = health(
    { ...object, metadata: { ...metadata, generation } },
    { now: 0, statusExpected: "always" },
  );
  const creationTimestamp = verdict.reason === "AwaitingStatus" ? metadata.creationTimestamp : undefined;
  return { health: verdict, creationTimestamp };
}

const ownerKey = (uid: string): string => `owner ${uid}`;

const anyKind = source({
  select: selectMember,
  index: (_, { key, labels, owners }) => [
    ...keysOfLabels(labels, key.namespace),
    ...owners.filter(({ kind }) => kind === APPLICATION.kind).map(({ uid }) => ownerKey(uid)),
  ],
});

export function membersOf({ group, kind }: ApiResource): Source<Member> {
  return {
    ...anyKind,
    kind: { group, kind },
    metadataOnly: group === "" && (kind === "Secret" || kind === "ConfigMap"),
  };
}

/** Reads through the requirement that the fewest objects meet, so a label that everything has wakes nobody. */
export function selected(
  cluster: Reads,
  resource: ApiResource,
  selector: Selector,
  namespace?: string,
): Member[] {
  const from = membersOf(resource);
  const [narrowest] = keysOfSelector(selector, namespace)
    .map((keys) => ({
      keys,
      size: keys.reduce((sum, key) => sum + cluster.estimate(from, { namespace, key }), 0),
    }))
    .sort((a, b) => a.size - b.size);
  return (narrowest?.keys ?? [])
    .flatMap((key) => cluster.list(from, { namespace, key }))
    .filter(({ labels }) => matches(selector, labels));
}

/** The objects of a kind that have an owner reference to this Application. */
export function dependents(
  cluster: Reads,
  resource: ApiResource,
  owner: { namespace?: string; uid: string },
): Member[] {
  return cluster.list(membersOf(resource), { namespace: owner.namespace, key: ownerKey(owner.uid) });
}

const definitions = source({
  kind: { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
  select: (definition) => statusExpectedOf(definition),
});

function statusExpected(cluster: Reads, { group, plural, subresources }: ApiResource): StatusExpected {
  if (!group.includes(".")) return "never";
  const name = `${plural}.${group}`;
  const declared = cluster.attempt(() => cluster.get({ ...definitions, name }, { name }));
  if (declared instanceof Unknown) return subresources.includes("status") ? "maybe" : "never";
  return declared ?? "never";
}

/** Completes the verdict on an object that has no status. */
export function judge(
  cluster: Reads,
  resource: ApiResource,
  { health: onArrival, creationTimestamp }: { health: Health; creationTimestamp?: string },
): Health {
  if (onArrival.reason !== "AwaitingStatus") return onArrival;
  const context = { now: cluster.now, statusExpected: statusExpected(cluster, resource) };
  const verdict = health({ metadata: { creationTimestamp } }, context);
  if (verdict.recheckAt !== undefined) cluster.passed(verdict.recheckAt);
  return verdict;
}
