import { byteOrder } from "../json/canonical.ts";

/**
 * Everything that a template can see. A `bigint` is Go's `int` and a `number` its `float64`. Fields live in
 * `Map`s, so no name in a template reaches a JavaScript property.
 */
export type Value = null | boolean | string | bigint | number | Value[] | Unsigned | GoMap | Struct | Pointer;

export class Unsigned {
  constructor(
    readonly value: bigint,
    readonly type: "uint8" | "uint32" = "uint32",
  ) {}
}

/** A map with string keys, in byte order. A missing key gives `zero`. */
export class GoMap {
  readonly entries: ReadonlyMap<string, Value>;

  constructor(
    entries: [string, Value][],
    readonly zero: Value = null,
  ) {
    this.entries = new Map(entries.toSorted(([a], [b]) => byteOrder(a, b)));
  }

  get(key: string): Value {
    return this.entries.get(key) ?? this.zero;
  }
}

/** `derived` holds what can be read but is not printed: getters, and the fields of an embedded struct. */
export class Struct {
  readonly fields: ReadonlyMap<string, Value>;
  readonly derived: ReadonlyMap<string, Value>;

  constructor(
    readonly type: string,
    fields: Record<string, Value>,
    derived: Record<string, Value> = {},
  ) {
    this.fields = new Map(Object.entries(fields));
    this.derived = new Map(Object.entries(derived));
  }
}

/** True when it is set, even to 0 or "". */
export class Pointer {
  constructor(readonly target: Value) {}
}

export function dereferenced(value: Value): Value {
  return value instanceof Pointer ? value.target : value;
}

export function integerOf(value: Value | undefined): bigint | undefined {
  if (value instanceof Unsigned) return value.value;
  return typeof value === "bigint" ? value : undefined;
}

export function isTrue(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof GoMap) return value.entries.size > 0;
  if (value instanceof Pointer) return value.target !== null;
  return Boolean(integerOf(value) ?? value);
}

export function typeOf(value: Value): string {
  if (value === null) return "<nil>";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "string") return "string";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "float64";
  if (Array.isArray(value)) return `[]${elementType(value[0] ?? null)}`;
  if (value instanceof GoMap) return `map[string]${elementType(value.zero)}`;
  return value instanceof Pointer ? `*${elementType(value.target)}` : value.type;
}

function elementType(sample: Value): string {
  return sample === null ? "interface {}" : typeOf(sample);
}
