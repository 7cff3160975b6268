import { dig, isFields } from "../json/narrow.ts";
import { identity, type Schema } from "./schema.ts";

/** All that a merge needs of its old side: every value becomes 0, except those that identify a list's items. */
export function keysOf(value: unknown, schema: Schema | undefined): unknown {
  if (Array.isArray(value)) {
    if (!schema?.has("merge")) return 0;
    return schema.mergeKey === undefined ? value : value.map((item) => keysOf(item, schema));
  }
  if (!isFields(value)) return 0;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      key === schema?.mergeKey ? item : keysOf(item, schema?.property(key)),
    ]),
  );
}

/** Everything that either names. Where they differ, `a` wins. */
export function unite(a: unknown, b: unknown, schema?: Schema): unknown {
  if (Array.isArray(a) && Array.isArray(b) && schema?.has("merge")) {
    const twin = (item: unknown, list: unknown[]): unknown =>
      list.find((other) => identity(other, schema) === identity(item, schema));
    const rest: unknown[] = b.filter((item) => twin(item, a) === undefined);
    return [...a.map((item) => unite(item, twin(item, b), schema)), ...rest];
  }
  if (!isFields(b)) return a === undefined ? b : a;
  if (!isFields(a)) return b;
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((key) => [key, unite(dig(a, key), dig(b, key), schema?.property(key))]),
  );
}
