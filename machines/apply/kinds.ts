import {
  fieldsAt,
  groupVersion,
  isFields,
  keyOf,
  keyText,
  stringAt,
  type Manifest,
  type KubeObject,
} from "watchkeeper";
import { refOf } from "watchkeeper/kube";

export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

/** Metadata that an exported object has, and that only the server may set. */
export const SERVERS_OWN = ["resourceVersion", "uid", "generation", "managedFields", "selfLink"];

export type AnyObject = Manifest | KubeObject;

/** `Deployment.apps`, or `Secret` in the core group. A custom kind named Secret gets no special handling. */
export function groupKind({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  const { group } = groupVersion(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Equal for one object, whatever its version. */
export function idOf(object: AnyObject): string {
  return keyText(keyOf(refOf(object)));
}

export function annotation(object: unknown, key: string): string | undefined {
  return stringAt(object, "metadata", "annotations", key);
}

export function label(object: unknown, key: string): string | undefined {
  return stringAt(object, "metadata", "labels", key);
}

/** A copy with these labels or annotations added. `undefined` removes one. */
export function stamped<T extends AnyObject>(
  object: T,
  field: "labels" | "annotations",
  entries: Record<string, string | undefined>,
): T {
  const all = Object.entries({ ...fieldsAt(object.metadata, field), ...entries });
  const kept = Object.fromEntries(all.filter(([, value]) => value !== undefined));
  return { ...object, metadata: { ...object.metadata, [field]: kept } };
}

/** `"a, b"` as `["a", "b"]`. */
export function commaSeparated(text = ""): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** A copy in which no map, at any depth, has a member with this value. */
export function without<T>(unwanted: null | undefined, value: T): T;
export function without(unwanted: null | undefined, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => without(unwanted, item));
  if (!isFields(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== unwanted);
  return Object.fromEntries(members.map(([key, member]) => [key, without(unwanted, member)]));
}
