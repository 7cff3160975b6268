// An owner reference lets the garbage collector delete a member, so every doubt here ends in "not owned".
import { Unknown, type Meta, type OwnerReference, type Reads } from "watchkeeper";
import { z } from "zod";
import { withAncestors, type Graph } from "./graph.ts";
import { APPLICATION, kindName, type GroupKind } from "./kinds.ts";
import { dependents, type Member } from "./members.ts";
import type { Found } from "./membership.ts";
import { matchesCase } from "./selector.ts";
import type { Application } from "./spec.ts";

/** An adoption may still be on its way when its kind is unlisted. This outlasts any request. */
const KIND_KEPT_MS = 60_000;

/** A kind whose objects may carry our reference, whether or not it is still listed. */
export const ownedKindSchema = z.object({
  group: z.string(),
  kind: z.string(),
  unusedSince: z.number().optional(),
});
type OwnedKind = z.infer<typeof ownedKindSchema>;

export interface Ownership {
  adopt: Member[];
  release: Member[];
  /** Members that a corrected spec would own. */
  inexactKind: Member[];
  otherCase: Member[];
  kinds: OwnedKind[];
}

export function referenceTo({ apiVersion, kind, name, uid }: Meta): OwnerReference {
  return { apiVersion, kind, name, uid, controller: false, blockOwnerDeletion: true };
}

function isApplication({ apiVersion, kind }: OwnerReference): boolean {
  return kind === APPLICATION.kind && apiVersion.startsWith(`${APPLICATION.group}/`);
}

/** Other tools, such as the Marketplace deployer, leave `controller` out. Their references are never touched. */
export function isOurs(reference: OwnerReference): boolean {
  return isApplication(reference) && reference.controller === false;
}

export function ownershipOf(
  cluster: Reads,
  application: Application,
  graph: Graph,
  remembered: OwnedKind[],
): Ownership {
  const { self, scope, addOwnerRef } = application;
  // While a kind is unreadable, members may be missing from the graph, and so may a cycle.
  const complete = graph.nodes.every(({ unreadable }) => unreadable.length === 0);
  const ancestors = withAncestors([graph.root]);
  const isOwnable = ({ member, foreign, scope: nested }: Found): boolean =>
    !foreign &&
    !member.deleting &&
    member.owners.every(isApplication) &&
    (!nested || (complete && !ancestors.has(graph.nodeOf(nested))));
  const ownable = addOwnerRef ? graph.root.found.filter(isOwnable) : [];
  const exact = ownable.flatMap(({ member, exact }) => (exact ? [member] : []));
  const wanted = new Set(exact.filter(({ labels }) => matchesCase(scope.selector, labels)));

  const recent = remembered.filter((kind) => !hasExpired(cluster, kind));
  const { owned, unread } = readOwned(cluster, self, [...recent, ...graph.root.resources]);
  const kept = new Set([...wanted].map(({ uid }) => uid));
  return {
    adopt: [...wanted].filter(({ owners }) => owners.every(({ uid }) => uid !== self.uid)),
    release: complete ? owned.filter(({ uid, deleting }) => !kept.has(uid) && !deleting) : [],
    inexactKind: ownable.flatMap(({ member, exact }) => (exact ? [] : [member])),
    otherCase: exact.filter((member) => !wanted.has(member)),
    kinds: kindsToRemember(cluster, recent, [...unread, ...[...owned, ...wanted].map(({ key }) => key)]),
  };
}

function hasExpired(cluster: Reads, { unusedSince }: OwnedKind): boolean {
  return unusedSince !== undefined && cluster.passed(unusedSince + KIND_KEPT_MS);
}

function kindsToRemember(cluster: Reads, remembered: OwnedKind[], inUse: GroupKind[]): OwnedKind[] {
  const used = distinct(inUse);
  const lingering = remembered
    .filter((kind) => !used.map(kindName).includes(kindName(kind)))
    .map((kind) => ({ ...kind, unusedSince: kind.unusedSince ?? cluster.now }))
    .filter((kind) => !hasExpired(cluster, kind));
  return [...used, ...lingering];
}

function readOwned(cluster: Reads, self: Meta, kinds: GroupKind[]): { owned: Member[]; unread: GroupKind[] } {
  const unread: GroupKind[] = [];
  const owned = distinct(kinds).flatMap((kind) => {
    const found = cluster.attempt(() => {
      const resource = cluster.served(kind);
      return resource?.namespaced ? dependents(cluster, resource, self) : [];
    });
    if (found instanceof Unknown) unread.push(kind);
    return found instanceof Unknown ? [] : found;
  });
  return {
    owned: owned.filter(({ owners }) => owners.some((owner) => owner.uid === self.uid && isOurs(owner))),
    unread,
  };
}

function distinct(kinds: GroupKind[]): GroupKind[] {
  return [...new Map(kinds.map(({ group, kind }) => [kindName({ group, kind }), { group, kind }])).values()];
}
