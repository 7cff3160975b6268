// Objects come from the cluster untyped. These narrow one field at a time: the wrong type reads as absent.

/** A JSON object whose values are not yet narrowed. */
export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a path of own keys, if every step exists. */
export function dig(value: unknown, ...path: string[]): unknown {
  for (const key of path) value = isFields(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value;
}

/** The object at a path. */
export function fieldsAt(value: unknown, ...path: string[]): Fields | undefined {
  const found = dig(value, ...path);
  return isFields(found) ? found : undefined;
}

/** The string at a path. */
export function stringAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}

/** The number at a path. */
export function numberAt(value: unknown, ...path: string[]): number | undefined {
  const found = dig(value, ...path);
  return typeof found === "number" ? found : undefined;
}

/** The list at a path, or an empty one. */
export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = dig(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
