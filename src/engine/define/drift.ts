import { sameJson } from "../../json/compare.ts";
import { dig, fieldsAt, isFields } from "../../json/narrow.ts";

/** The server leaves these out of built-in kinds. */
const ZERO_VALUES = [null, false, 0, "", [], {}];

/**
 * The path of the first applied field that the live object no longer holds. What others added is no drift, and
 * neither is a value that the server respelt (`0.5` as `500m`), which shows by its still being among `ours`, the
 * `fieldsV1` of our apply.
 */
export function driftOf(applied: unknown, live: unknown, ours: unknown): string[] | undefined {
  if (applied === undefined) return undefined;
  if (isFields(applied)) {
    for (const [key, value] of Object.entries(applied)) {
      const path = driftOf(value, dig(live, key), dig(ours, `f:${key}`));
      if (path) return [key, ...path];
    }
    return undefined;
  }
  if (live === undefined) return ZERO_VALUES.some((zero) => sameJson(zero, applied)) ? undefined : [];
  if (sameJson(applied, live) || sameJson(ours, {})) return undefined;
  if (!Array.isArray(applied) || !Array.isArray(live)) return [];
  const holds = (item: unknown, found: unknown): boolean => !driftOf(item, found, oursIn(ours, found));
  // The server merges some lists item by item, and those may hold others' items too.
  const held =
    Object.keys(fieldsAt(ours) ?? {}).length > 0
      ? applied.every((item) => live.some((found) => holds(item, found)))
      : applied.length === live.length && applied.every((item, i) => holds(item, live[i]));
  return held ? undefined : [];
}

/** A merged list's items are filed under keys such as `k:{"name":"web"}`. */
function oursIn(list: unknown, item: unknown): unknown {
  const names = (key: string): boolean =>
    key.startsWith("k:") && !driftOf(JSON.parse(key.slice(2)), item, undefined);
  return Object.entries(fieldsAt(list) ?? {}).find(([key]) => names(key))?.[1];
}
