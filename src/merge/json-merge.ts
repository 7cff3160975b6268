import { sameJson } from "../json/compare.ts";
import { dig, fieldsAt, isFields, listAt, type Fields } from "../json/narrow.ts";
import { guarded, isEmpty, removals, type Sides } from "./sides.ts";

/** The three-way JSON merge patch, for custom resources. Lists go whole, but others' finalizers and owners stay. */
export function jsonMergePatch(sides: Sides): Fields {
  const shared = ["finalizers", "ownerReferences"].filter((field) =>
    Array.isArray(dig(sides.wanted, "metadata", field)),
  );
  const lists = Object.fromEntries(shared.map((field) => [field, sharedList(sides, field)]));
  const wanted = { ...sides.wanted, metadata: { ...fieldsAt(sides.wanted, "metadata"), ...lists } };
  const patch = mapPatch({ ...sides, wanted });
  const copiesLive = shared.some((field) => dig(patch, "metadata", field) !== undefined);
  return copiesLive ? guarded(patch, dig(sides.live, "metadata", "resourceVersion")) : patch;
}

function mapPatch(sides: Sides): Fields {
  const entries = removals(sides);
  for (const [key, wanted] of Object.entries(sides.wanted)) {
    const [old, live] = [dig(sides.old, key), dig(sides.live, key)];
    if (isFields(wanted) && isFields(live)) {
      const patch = mapPatch({ old: fieldsAt(old) ?? {}, wanted, live });
      if (!isEmpty(patch)) entries.push([key, patch]);
    } else if (wanted === null ? old !== null : !sameJson(wanted, live)) {
      entries.push([key, wanted]);
    }
  }
  return Object.fromEntries(entries);
}

/** The live list, less what we dropped, plus what we added. */
function sharedList({ old, wanted, live }: Sides, field: string): unknown[] {
  const byId = (side: Fields): Map<unknown, unknown> =>
    new Map(listAt(side, "metadata", field).map((item) => [dig(item, "uid") ?? item, item]));
  const [merged, ours] = [byId(live), byId(wanted)];
  for (const id of byId(old).keys()) if (!ours.has(id)) merged.delete(id);
  return [...new Map([...merged, ...ours]).values()];
}
