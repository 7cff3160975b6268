import { createTwoFilesPatch } from "diff";
import { dump } from "js-yaml";
import { canonicalJson, dig, fieldsAt, type Fields } from "watchkeeper";
import { groupKind, stamped, type AnyObject } from "./kinds.ts";
import { MASK, type Masker } from "./secrets.ts";
import { folded, NO_RECORDS } from "./write/record.ts";

const NOISE = { managedFields: undefined, resourceVersion: undefined, generation: undefined };
const NOT_YET = { uid: undefined, creationTimestamp: undefined };

/** A unified diff of two versions of an object, or "" if they show no difference. Either may be absent. */
export function unifiedDiff(
  name: string,
  before: AnyObject | undefined,
  after: AnyObject | undefined,
  masker: Masker,
): string {
  const [old, now] = [before && folded(before), after && folded(after)];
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
  const data = fieldsAt(object, "data");
  if (groupKind(object) !== "Secret" || !data) return { ...object, metadata };
  const masks = Object.entries(data).map(([key, value]) => {
    const differs = (dig(other, "data", key) ?? value) !== value;
    return [key, differs ? `${MASK} (${side})` : MASK];
  });
  return { ...object, metadata, data: Object.fromEntries(masks) };
}

function text(object: Fields): string {
  return dump(JSON.parse(canonicalJson(object)), { sortKeys: true, lineWidth: -1, noArrayIndent: true });
}
