import { byteOrder } from "../json/canonical.ts";
import { fail } from "./errors.ts";
import { format, print, printf } from "./format.ts";
import { joined, type Budget } from "./limits.ts";
import { escapeHtml, escapeJs, escapeQuery } from "./quote.ts";
import { dereferenced, GoMap, integerOf, isTrue, Pointer, typeOf, Unsigned, type Value } from "./values.ts";

type Builtin = [fewest: number, most: number, run: (args: Value[], budget: Budget) => Value];

const ordering = (holds: (order: number) => boolean): Builtin => [
  2,
  2,
  ([a = null, b = null]) => holds(compare(a, b) ?? fail(`cannot order ${typeOf(a)} and ${typeOf(b)}`)),
];

const escaper = (escape: (text: string) => string): Builtin => [
  0,
  Infinity,
  (args, budget) =>
    escape(
      print(
        args.map((arg) => arg ?? "<no value>"),
        budget,
      ),
    ),
];

const BUILTINS = new Map(
  Object.entries<Builtin>({
    // The executor has already stopped at an operand that decides.
    and: [1, Infinity, (args) => args.at(-1) ?? null],
    or: [1, Infinity, (args) => args.at(-1) ?? null],
    not: [1, 1, ([value = null]) => !isTrue(value)],
    eq: [2, Infinity, ([a = null, ...others]) => others.some((b) => equal(a, b))],
    ne: [2, 2, ([a = null, b = null]) => !equal(a, b)],
    lt: ordering((order) => order < 0),
    le: ordering((order) => order <= 0),
    gt: ordering((order) => order > 0),
    ge: ordering((order) => order >= 0),
    len: [1, 1, ([value = null]) => BigInt(lengthOf(dereferenced(value)))],
    index: [1, Infinity, ([value, ...keys]) => keys.reduce(index, value ?? fail("cannot index nil"))],
    slice: [1, 4, ([value = null, ...bounds]) => slice(dereferenced(value), bounds)],
    print: [0, Infinity, print],
    println: [0, Infinity, (args, budget) => `${joined(args, (arg) => format(arg, budget), " ")}\n`],
    printf: [1, Infinity, ([layout = null, ...args], budget) => printf(textOf(layout), args, budget)],
    html: escaper(escapeHtml),
    js: escaper(escapeJs),
    urlquery: escaper(escapeQuery),
    call: [1, Infinity, () => fail("the data holds no function to call")],
  }),
);

export function isFunction(name: string): boolean {
  return BUILTINS.has(name);
}

export function callFunction(name: string, args: Value[], budget: Budget): Value {
  const [fewest, most, run] = BUILTINS.get(name) ?? fail(`there is no function "${name}"`);
  if (args.length < fewest || args.length > most) fail(`${name} cannot take ${args.length} arguments`);
  const pay = (value: Value): Value => {
    if (typeof value === "string") budget.text(value);
    else budget.spend(Array.isArray(value) ? value.length / 16 : 0);
    return value;
  };
  budget.spend();
  args.forEach((arg) => pay(dereferenced(arg)));
  return pay(run(args, budget));
}

function compare(a: Value, b: Value): number | undefined {
  const [x, y] = [integerOf(a), integerOf(b)];
  if (x !== undefined && y !== undefined) return Number(x - y);
  if (typeof a === "number" && typeof b === "number") return a - b;
  return typeof a === "string" && typeof b === "string" ? byteOrder(a, b) : undefined;
}

function equal(a: Value, b: Value): boolean {
  if (a === null || b === null) return dereferenced(a) === dereferenced(b);
  if (typeof a === "boolean" && typeof b === "boolean") return a === b;
  return (compare(a, b) ?? fail(`cannot compare ${typeOf(a)} with ${typeOf(b)}`)) === 0;
}

function textOf(value: Value): string {
  const text = value instanceof Pointer ? value.target : value;
  return typeof text === "string" ? text : fail(`expected a string, found ${typeOf(value)}`);
}

function lengthOf(value: Value): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (value instanceof GoMap) return value.entries.size;
  return Array.isArray(value) ? value.length : fail(`${typeOf(value)} has no length`);
}

function position(key: Value, least: number, most: number): number {
  const at = integerOf(key) ?? fail(`cannot index with ${typeOf(key)}`);
  return at < least || at > most ? fail(`index ${at} is out of range`) : Number(at);
}

function index(receiver: Value, key: Value): Value {
  const value = dereferenced(receiver);
  if (value instanceof GoMap) return value.get(textOf(key));
  if (Array.isArray(value)) return value[position(key, 0, value.length - 1)] ?? null;
  if (typeof value !== "string") fail(`cannot index ${typeOf(value)}`);
  const bytes = Buffer.from(value);
  return new Unsigned(BigInt(bytes.readUint8(position(key, 0, bytes.length - 1))), "uint8");
}

function slice(value: Value, bounds: Value[]): Value {
  if (!Array.isArray(value) && (typeof value !== "string" || bounds.length > 2))
    fail(`cannot slice ${typeOf(value)} with ${bounds.length} indexes`);
  let least = 0;
  const [from, to] = bounds.map((bound) => (least = position(bound, least, lengthOf(value))));
  return typeof value === "string" ? Buffer.from(value).toString("utf8", from, to) : value.slice(from, to);
}
