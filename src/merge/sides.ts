import { fieldsAt, type Fields } from "../json/narrow.ts";

/** The three sides of a merge. Only the keys of `old` matter: it tells what we removed from what others added. */
export interface Sides<T = Fields> {
  old: T;
  wanted: T;
  live: T;
}

export type Entries = [string, unknown][];

/** A null for each key that we wrote before and no longer want. */
export function removals({ old, wanted }: Sides): Entries {
  return Object.keys(old).flatMap((key): Entries => (Object.hasOwn(wanted, key) ? [] : [[key, null]]));
}

export function isEmpty(fields: Fields): boolean {
  return Object.keys(fields).length === 0;
}

/** A patch that repeats part of the live object must fail if that has changed since. */
export function guarded(patch: Fields, resourceVersion: unknown): Fields {
  return { ...patch, metadata: { ...fieldsAt(patch, "metadata"), resourceVersion } };
}
