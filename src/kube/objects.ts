import type { V1ObjectMeta, V1OwnerReference } from "@kubernetes/client-node";
import { isFields, stringAt } from "../json/narrow.ts";

export type OwnerReference = V1OwnerReference;

/** Metadata as it is on the wire, where times are strings. */
export interface ObjectMeta extends Omit<
  V1ObjectMeta,
  "creationTimestamp" | "deletionTimestamp" | "managedFields"
> {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  managedFields?: { manager?: string; operation?: string; time?: string; subresource?: string }[];
}

/** An object that the server has stored. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}

/** An object to be written. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

/** Where to write an object. */
export interface Ref {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** Which object is meant, however its version is spelt. */
export interface ObjectKey {
  group: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** The metadata that most controllers decide on. It holds no `resourceVersion`, so an echo does not change it. */
export interface Meta extends Ref {
  uid: string;
  generation: number;
  deleting: boolean;
  finalizers: string[];
}

export function isKubeObject(value: unknown): value is KubeObject {
  return isFields(value) && value.kind !== "Status" && stringAt(value, "metadata", "name") !== undefined;
}

/** Selects an object's {@link Meta}. */
export function metaOf({ apiVersion, kind, metadata }: KubeObject): Meta {
  const { namespace, name, uid, generation = 0, finalizers = [] } = metadata;
  const deleting = metadata.deletionTimestamp !== undefined;
  return { apiVersion, kind, namespace, name, uid, generation, deleting, finalizers };
}

export function refOf({ apiVersion, kind, metadata }: Manifest | KubeObject): Ref {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

/** Splits `apps/v1` or `v1`. */
export function groupVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

/** Drops the version from a reference. */
export function keyOf({ apiVersion, kind, namespace, name }: Ref): ObjectKey {
  return { group: groupVersion(apiVersion).group, kind, namespace, name };
}

/** A string that is equal for equal keys. */
export function keyText({ group, kind, namespace = "", name }: ObjectKey): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** `Deployment shop/web`, for messages. */
export function describe({ kind, namespace, name }: Omit<Ref, "apiVersion">): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Versions of one kind are decimal numbers of any length. */
export function isOlder(version: string, other: string): boolean {
  return version.length === other.length ? version < other : version.length < other.length;
}
