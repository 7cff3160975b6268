import { byteOrder } from "../json/canonical.ts";
import { sameJson } from "../json/compare.ts";
import { dig, fieldsAt, isFields, listAt, type Fields } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { keysOf } from "./keys.ts";
import { identity, type Schema } from "./schema.ts";
import { guarded, isEmpty, removals, type Entries, type Sides } from "./sides.ts";

/** Set once the patch repeats part of the live object. */
interface Trace {
  copiesLive: boolean;
}

/** The strategic merge patch that kubectl would send, except that it survives a repeated merge key. */
export function strategicPatch(sides: Sides, schema: Schema): Fields {
  const trace = { copiesLive: false };
  const patch = mapPatch(sides, schema, trace);
  return trace.copiesLive ? guarded(patch, dig(sides.live, "metadata", "resourceVersion")) : patch;
}

function mapPatch(sides: Sides, schema: Schema | undefined, trace: Trace): Fields {
  const entries = removals(sides);
  for (const [key, wanted] of Object.entries(sides.wanted)) {
    const [live, property] = [dig(sides.live, key), schema?.property(key)];
    if (isFields(wanted) && isFields(live) && property?.has("replace")) {
      entries.push([key, wanted]);
    } else if (isFields(wanted) && isFields(live)) {
      const patch = mapPatch({ old: fieldsAt(sides.old, key) ?? {}, wanted, live }, property, trace);
      if (!isEmpty(patch)) entries.push([key, patch]);
    } else if (Array.isArray(wanted) && Array.isArray(live) && property?.has("merge")) {
      entries.push(...listPatch(key, { old: listAt(sides.old, key), wanted, live }, property, trace));
    } else if (!sameJson(wanted, live)) {
      entries.push([key, wanted]);
    }
  }
  if (schema?.has("retainKeys")) {
    const [kept, present] = [setKeys(sides.wanted), setKeys(sides.live)];
    const needed = entries.length > 0 || present.some((key) => !Object.hasOwn(sides.wanted, key));
    if (needed && kept.length > 0) entries.push(["$retainKeys", kept.sort(byteOrder)]);
  }
  return Object.fromEntries(entries);
}

function setKeys(fields: Fields): string[] {
  return Object.keys(fields).filter((key) => fields[key] !== null);
}

function listPatch(field: string, sides: Sides<unknown[]>, schema: Schema, trace: Trace): Entries {
  const { mergeKey } = schema;
  const ids = (list: unknown[]): unknown[] => list.map((item) => identity(item, schema));
  const [old, wanted, live] = [ids(sides.old), ids(sides.wanted), ids(sides.live)];
  if (wanted.includes(undefined)) throw new UserError(`an item of ${field} has no "${mergeKey}"`);
  const stays = new Set(wanted);
  if (mergeKey !== undefined && [old, wanted, live.filter((id) => stays.has(id))].some(repeats)) {
    return replacement(field, sides, schema, trace);
  }

  const dropped = old
    .filter((id) => id !== undefined && !stays.has(id))
    .sort((a, b) => byteOrder(String(a), String(b)));
  const changes = sides.wanted.flatMap((item, i): unknown[] => {
    const at = live.indexOf(wanted[i]);
    if (at < 0) return [item];
    const patch = itemPatch(sides.old[old.indexOf(wanted[i])], item, sides.live[at], schema, trace);
    return mergeKey === undefined || isEmpty(patch) ? [] : [{ ...patch, [mergeKey]: wanted[i] }];
  });
  const entries: Entries = [];
  if (mergeKey !== undefined) changes.push(...dropped.map((id) => ({ [mergeKey]: id, $patch: "delete" })));
  else if (dropped.length > 0) entries.push([`$deleteFromPrimitiveList/${field}`, dropped]);
  if (changes.length > 0) entries.push([field, changes]);
  if (wanted.length > 0 && (entries.length > 0 || !sameJson(wanted, live))) {
    const order = mergeKey === undefined ? wanted : wanted.map((id) => ({ [mergeKey]: id }));
    entries.push([`$setElementOrder/${field}`, order]);
  }
  return entries;
}

function itemPatch(old: unknown, wanted: unknown, live: unknown, schema: Schema, trace: Trace): Fields {
  if (!isFields(wanted) || !isFields(live)) return {};
  return mapPatch({ old: fieldsAt(old) ?? {}, wanted, live }, schema, trace);
}

function repeats(ids: unknown[]): boolean {
  return new Set(ids).size < ids.length;
}

/** A key that repeats, as port 53 does for TCP and UDP, cannot address an item. So the list is sent whole. */
function replacement(field: string, sides: Sides<unknown[]>, schema: Schema, trace: Trace): Entries {
  const { old, wanted, live } = sides;
  const ours = new Set([...old, ...wanted].map((item) => identity(item, schema)));
  const mine = live.filter((item) => ours.has(identity(item, schema)));
  const settled =
    sameJson(keysOf(old, schema), keysOf(wanted, schema)) &&
    mine.length === wanted.length &&
    wanted.every((item, i) => isEmpty(itemPatch(old[i], item, mine[i], schema, { copiesLive: false })));
  if (settled) return [];
  trace.copiesLive = true;
  const foreign = live.filter((item) => !ours.has(identity(item, schema)));
  return [[field, [...wanted, ...foreign, { $patch: "replace" }]]];
}
