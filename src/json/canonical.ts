import { isFields } from "./narrow.ts";

/** Compact JSON with keys in byte order. Unlike `JSON.stringify`, it writes a `bigint` exactly. */
export function canonicalJson(value: unknown): string {
  if (typeof value === "bigint") return value.toString();
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value) ?? "null";
  let members = "";
  for (const key of Object.keys(value).sort(byteOrder)) {
    if (value[key] !== undefined) members += `,${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  }
  return `{${members.slice(1)}}`;
}

/** JSON with keys in any order, which is several times as quick. */
export function quickJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // It holds a bigint, as a manifest may.
    return canonicalJson(value);
  }
}

/** Compares strings as Go does: by UTF-8 bytes, which is by code points. */
export function byteOrder(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}
