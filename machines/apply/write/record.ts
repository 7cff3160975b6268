import { canonicalJson, dig, fieldsAt, type Fields, type Manifest } from "watchkeeper";
import { withSecretData } from "watchkeeper/kube";
import { keysOf, unite, type Schema } from "watchkeeper/merge";
import { annotation, CRD, groupKind, SERVERS_OWN, stamped, without, type AnyObject } from "../kinds.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
export const APPLIED_KEYS = "watchkeeper.dev/applied-keys";
export const RECORDS = [LAST_APPLIED, APPLIED_KEYS];
export const NO_RECORDS = { [LAST_APPLIED]: undefined, [APPLIED_KEYS]: undefined };
const KEYS_ONLY = ["Secret", "ConfigMap", CRD];
const MOST_ANNOTATION_BYTES = 262_144;

type Warn = (message: string) => void;

/** As Go writes JSON. A single differing byte would make kubectl and us rewrite each other's record. */
function goJson(value: unknown): string {
  return canonicalJson(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The manifest with the record of itself. `schema` is asked for only if the record depends on it. */
export async function recorded(
  object: Manifest,
  live: AnyObject | undefined,
  schema: () => Promise<Schema | undefined>,
  warn: Warn,
): Promise<Manifest> {
  const manifest = stamped(withSecretData(without(undefined, object)), "annotations", NO_RECORDS);
  const others = {
    ...fieldsAt(live, "metadata", "annotations"),
    ...fieldsAt(manifest, "metadata", "annotations"),
  };
  const room = MOST_ANNOTATION_BYTES - bytesOf({ ...others, ...NO_RECORDS });
  if (prefersLastApplied(manifest, live)) {
    const record = { [LAST_APPLIED]: `${goJson(manifest)}\n` };
    if (bytesOf(record) <= room) return stamped(manifest, "annotations", record);
  }
  // These three kinds have no merging list outside their metadata.
  const merging = KEYS_ONLY.includes(groupKind(manifest))
    ? Object.values(manifest.metadata).some(Array.isArray)
    : true;
  const record = { [APPLIED_KEYS]: goJson(keysOf(manifest, merging ? await schema() : undefined)) };
  if (bytesOf(record) <= room) return stamped(manifest, "annotations", record);
  warn("It is too large for a record of its keys, so removing a field needs --server-side.");
  return manifest;
}

function prefersLastApplied(manifest: Manifest, live: AnyObject | undefined): boolean {
  const kind = groupKind(manifest);
  return !KEYS_ONLY.includes(kind) || (kind !== "Secret" && annotation(live, LAST_APPLIED) !== undefined);
}

function bytesOf(annotations: Fields): number {
  return Object.entries(annotations).reduce(
    (sum, [key, value]) => sum + (typeof value === "string" ? Buffer.byteLength(key + value) : 0),
    0,
  );
}

/** What the live object's records say was applied before. It names the records too, so that a stale one is removed. */
export function appliedBefore(live: AnyObject, schema: Schema | undefined, warn: Warn): Fields {
  const present = RECORDS.filter((key) => annotation(live, key) !== undefined);
  const records = present.map((key) => {
    const record = parsed(annotation(live, key) ?? "");
    if (!record) warn(`Its annotation ${key} is not valid JSON, and is ignored.`);
    // kubectl records these from an exported object, and the server refuses a patch that removes them.
    for (const field of SERVERS_OWN) delete fieldsAt(record, "metadata")?.[field];
    return record && withSecretData(record);
  });
  const themselves = { metadata: { annotations: Object.fromEntries(present.map((key) => [key, 0])) } };
  return fieldsAt([...records, themselves].reduce((a: unknown, b) => unite(a, b, schema), undefined)) ?? {};
}

function parsed(text: string): Fields | undefined {
  try {
    return fieldsAt(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Dropping one of these from a manifest removes our entries, where kubectl would remove everyone's. */
export function withSharedFields(manifest: Manifest, old: Fields): Manifest {
  const dropped = (field: string, empty: object, ...path: string[]): Fields =>
    dig(manifest, ...path, field) === undefined && dig(old, ...path, field) ? { [field]: empty } : {};
  const holdsData = ["Secret", "ConfigMap"].includes(groupKind(manifest));
  return {
    ...manifest,
    ...(holdsData && { ...dropped("data", {}), ...dropped("binaryData", {}) }),
    metadata: {
      ...manifest.metadata,
      ...dropped("labels", {}, "metadata"),
      ...dropped("finalizers", [], "metadata"),
      ...dropped("ownerReferences", [], "metadata"),
    },
  };
}
