import { createTwoFilesPatch } from "diff";
import { dump } from "js-yaml";
import { canonicalJson, dig, fieldsAt, type Fields } from "watchkeeper";
import { withSecretData } from "watchkeeper/kube";
import { groupKind, stamped, type AnyObject } from "./kinds.ts";
import { MASK, type Masker } from "./secrets.ts";
import { NO_RECORDS } from "./write/record.ts";

const NOISE = { managedFields: undefined, resourceVersion: undefined, generation: undefined };
const NOT_YET = { uid: undefined, creationTimestamp: undefined };
/** All that is shown of a Secret. An unvalidated one may hold its values under a misspelt or misplaced field. */
const PUBLIC_FIELDS = ["apiVersion", "kind", "type", "immutable"];
const PUBLIC_METADATA = [
  "name",
  "namespace",
  "uid",
  "labels",
  "annotations",
  "finalizers",
  "ownerReferences",
  "creationTimestamp",
  "deletionTimestamp",
];

/** A unified diff of two versions of an object, or "" if they show no difference. Either may be absent. */
export function unifiedDiff(
  name: string,
  before: AnyObject | undefined,
  after: AnyObject | undefined,
  masker: Masker,
): string {
  const [old, now] = [before && withSecretData(before), after && withSecretData(after)];
  const from = old ? text(shown(old, now, "before", masker)) : "";
  const to = now ? text(shown(now, old, "after", masker)) : "";
  if (from === to) return "";
  const patch = createTwoFilesPatch(`live/${name}`, `merged/${name}`, from, to, undefined, undefined, {
    context: 3,
  });
  return patch.slice(patch.indexOf("--- "));
}

function shown(
  object: AnyObject,
  other: AnyObject | undefined,
  side: "before" | "after",
  masker: Masker,
): Fields {
  const notes = Object.entries(
    fieldsAt(stamped(object, "annotations", NO_RECORDS), "metadata", "annotations") ?? {},
  );
  // Other tools keep copies of a Secret in annotations of their own.
  const annotations = Object.fromEntries(notes.map(([key, value]) => [key, masker.mask(String(value))]));
  const metadata = {
    ...object.metadata,
    ...NOISE,
    ...(side === "after" && !other && NOT_YET),
    annotations: notes.length > 0 ? annotations : undefined,
  };
  if (groupKind(object) !== "Secret") return { ...object, metadata };
  const masks = Object.entries(fieldsAt(object, "data") ?? {}).map(([key, value]) => {
    const differs = (dig(other, "data", key) ?? value) !== value;
    return [key, differs ? `${MASK} (${side})` : MASK];
  });
  return {
    ...maskedExcept(PUBLIC_FIELDS, object),
    metadata: maskedExcept(PUBLIC_METADATA, metadata),
    data: masks.length > 0 ? Object.fromEntries(masks) : undefined,
  };
}

function maskedExcept(names: string[], fields: Fields): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [
      key,
      value === undefined || names.includes(key) ? value : MASK,
    ]),
  );
}

function text(object: Fields): string {
  return dump(JSON.parse(canonicalJson(object)), { sortKeys: true, lineWidth: -1, noArrayIndent: true });
}
