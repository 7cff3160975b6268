import { dig, isFields, type Fields } from "./narrow.ts";

/** Equality as JSON sees it: key order is ignored, and a key set to `undefined` is absent. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  }
  if (!isFields(a) || !isFields(b)) return false;
  for (const key in a) if (!sameJson(a[key], Object.hasOwn(b, key) ? b[key] : undefined)) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** The JSON merge patch (RFC 7396) that turns `current` into `wanted`, or `undefined` if they are equal. */
export function mergePatch(current: object | undefined, wanted: object): Fields | undefined {
  const changes: [string, unknown][] = [];
  for (const key of keysOfBoth(current ?? {}, wanted)) {
    const [before, after] = [dig(current, key), dig(wanted, key)];
    if (sameJson(before, after)) continue;
    changes.push([key, isFields(before) && isFields(after) ? mergePatch(before, after) : (after ?? null)]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** The paths at which two values differ, without the values, which may be secret. */
export function changedPaths(before: unknown, after: unknown, depth = 3): string[] {
  if (depth === 0 || !isFields(before) || !isFields(after)) return [];
  return [...keysOfBoth(before, after)]
    .filter((key) => !sameJson(before[key], after[key]))
    .flatMap((key) => {
      const inner = changedPaths(before[key], after[key], depth - 1);
      return inner.length > 0 ? inner.map((path) => `${key}.${path}`) : [key];
    });
}

function keysOfBoth(a: object, b: object): Set<string> {
  return new Set([...Object.keys(a), ...Object.keys(b)]);
}
