// An owner reference lets the garbage collector delete a member, so every doubt here ends in "not owned".
import { Unknown, type Meta, type OwnerReference, type Reads } from "watchkeeper";
import { withAncestors, type Graph } from "./graph.ts";
import { among, APPLICATION, distinct, resolve, type GroupKind } from "./kinds.ts";
import { dependents, type Member } from "./members.ts";
import type { Found } from "./membership.ts";
import { lasts, nextRecord, type KindRecord, type OwnedKind } from "./owned-kinds.ts";
import { matchesCase } from "./selector.ts";
import type { Application } from "./spec.ts";
import { together } from "./together.ts";

export interface Ownership {
  adopt: Member[];
  release: Member[];
  /** Members that a corrected spec would own. */
  inexactKind: Member[];
  otherCase: Member[];
  kinds: KindRecord;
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
  const { self, scope, addOwnerRef, ownedKinds: recorded } = application;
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

  const recent = remembered.filter((kind) => lasts(cluster, kind));
  const { owned, unread } = readOwned(cluster, self, [...recorded, ...recent, ...graph.root.resources]);
  const used = [...owned, ...wanted].map(({ key }) => key);
  const isRecorded = among(recorded);
  const kept = new Set([...wanted].map(({ uid }) => uid));
  return {
    adopt: [...wanted].filter(
      ({ key, owners }) => isRecorded(key) && owners.every(({ uid }) => uid !== self.uid),
    ),
    release: complete ? owned.filter(({ uid, deleting }) => !kept.has(uid) && !deleting) : [],
    inexactKind: ownable.flatMap(({ member, exact }) => (exact ? [] : [member])),
    otherCase: exact.filter((member) => !wanted.has(member)),
    kinds: nextRecord(cluster, { recorded, remembered }, { used, unread }),
  };
}

function readOwned(cluster: Reads, self: Meta, kinds: GroupKind[]): { owned: Member[]; unread: GroupKind[] } {
  const unread: GroupKind[] = [];
  const owned: Member[][] = [];
  together(distinct(kinds), (kind) => {
    const found = cluster.attempt(() => {
      const resource = resolve(cluster, kind)?.resource;
      return resource?.namespaced ? dependents(cluster, resource, self) : [];
    });
    if (found instanceof Unknown) unread.push(kind);
    else owned.push(found);
  });
  return {
    owned: owned
      .flat()
      .filter(({ owners }) => owners.some((owner) => owner.uid === self.uid && isOurs(owner))),
    unread,
  };
}
