// Go's fmt package, for the values that a template can hold.
import { formatFloat } from "./float.ts";
import { joined, type Budget } from "./limits.ts";
import { isCharacter } from "./literals.ts";
import { hex, quote } from "./quote.ts";
import { dereferenced, GoMap, integerOf, Struct, typeOf, type Value } from "./values.ts";

interface Directive {
  verb: string;
  flags: string;
  width?: number;
  precision?: number;
}

const PLAIN: Directive = { verb: "v", flags: "" };
const DIRECTIVE =
  /[^%]+|%([-+# 0]*)(?:\[(\d+)\])?(\*|\d*)(?:(\.)(?:\[(\d+)\])?(\*|\d*))?(?:\[(\d+)\])?([^]?)/gu;
const WIDEST = 1_000_000;
/** What a float costs to print, in steps: its exact value may have 750 digits. */
const FLOAT_STEPS = 50;
const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));
const PREFIXES = new Map(Object.entries({ b: "0b", o: "0", x: "0x", X: "0x" }));

export function print(args: Value[], budget: Budget): string {
  const spaced = (i: number): boolean =>
    i > 0 && typeof args[i] !== "string" && typeof args[i - 1] !== "string";
  return joined(args, (arg, i) => (spaced(i) ? " " : "") + format(arg, budget));
}

export function printf(layout: string, args: Value[], budget: Budget): string {
  let [next, reordered] = [0, false];
  const text = joined(layout.matchAll(DIRECTIVE), (match) => {
    const [whole, flags, widthAt, widthText, dot, precisionAt, precisionText, valueAt, verb] = match;
    budget.spend();
    if (flags === undefined) return whole;
    let [complaints, badIndex] = ["", false];
    const seek = (at: string | undefined): void => {
      if (at === undefined) return;
      reordered = true;
      if (Number(at) < 1 || Number(at) > args.length) badIndex = true;
      else next = Number(at) - 1;
    };
    const size = (at: string | undefined, given: string | undefined, name: string): number | undefined => {
      seek(at);
      const value = Number(given === "*" ? integerOf(args[next++]) : given);
      if (Math.abs(value) <= WIDEST) return value;
      complaints += `%!(${name})`;
      return undefined;
    };
    const width = size(widthAt, widthText, "BADWIDTH") ?? 0;
    const precision = dot ? size(precisionAt, precisionText, "BADPREC") : undefined;
    seek(valueAt);
    if (!verb) return `${complaints}%!(NOVERB)`;
    if (verb === "%") return `${complaints}%`;
    const arg = badIndex ? undefined : args[next++];
    if (arg === undefined) return `${complaints}%!${verb}(${badIndex ? "BADINDEX" : "MISSING"})`;
    const directive = {
      verb,
      flags: [...new Set(width < 0 ? `${flags}-` : flags)].join(""),
      width: Math.abs(width),
      precision: precision !== undefined && precision < 0 ? undefined : precision,
    };
    return complaints + format(arg, budget, directive);
  });
  if (reordered || next >= args.length) return text;
  return `${text}%!(EXTRA ${joined(args.slice(next), (arg) => typed(arg, budget), ", ")})`;
}

/** One value. A directive applies to each element of a list, map or struct. */
export function format(given: Value, budget: Budget, directive = PLAIN): string {
  budget.spend(typeof given === "number" ? FLOAT_STEPS : 1);
  if (directive.verb === "T") return budget.text(padded(typeOf(given), directive));
  const value = dereferenced(given);
  const inner = (item: Value): string => format(item, budget, directive);
  if (Array.isArray(value)) return `[${joined(value, inner, " ")}]`;
  if (value instanceof GoMap)
    return `map[${joined(value.entries, ([key, item]) => `${inner(key)}:${inner(item)}`, " ")}]`;
  if (value instanceof Struct) {
    const named = directive.verb === "v" && directive.flags.includes("+");
    return `{${joined(value.fields, ([name, item]) => (named ? `${name}:` : "") + inner(item), " ")}}`;
  }
  return budget.text(scalar(value, directive) ?? `%!${directive.verb}(${typed(value, budget)})`);
}

function typed(value: Value, budget: Budget): string {
  return value === null ? "<nil>" : `${typeOf(value)}=${format(value, budget)}`;
}

/** `undefined` if the verb does not suit the value. */
function scalar(value: Value, given: Directive): string | undefined {
  const { verb } = given;
  // With %v, the plus flag asks for field names, not for a sign.
  const directive = verb === "v" ? { ...given, flags: given.flags.replace("+", "") } : given;
  const integer = integerOf(value);
  if (integer !== undefined) return formatInteger(integer, directive);
  if (typeof value === "string") return formatString(value, directive);
  if (typeof value === "boolean") return "tv".includes(verb) ? padded(String(value), directive) : undefined;
  if (typeof value !== "number") return verb === "v" ? padded("<nil>", directive) : undefined;
  if (!"eEfFgGv".includes(verb)) return undefined;
  const digits = formatFloat(value, verb === "v" ? "g" : verb.toLowerCase(), directive.precision);
  return signed(value < 0 || Object.is(value, -0), inCaseOf(verb, digits), directive);
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === "U") return padded(`U+${hex(BigInt.asUintN(64, value), 4).toUpperCase()}`, directive);
  if (verb === "c" || verb === "q") {
    const character = isCharacter(Number(value)) ? String.fromCodePoint(Number(value)) : "\uFFFD";
    return padded(verb === "c" ? character : quote(character, "'", flags.includes("+")), directive);
  }
  const base = BASES.get(verb);
  if (!base) return undefined;
  const digits = (value < 0 ? -value : value).toString(base).padStart(precision ?? 0, "0");
  const prefix = verb === "O" ? "0o" : inCaseOf(verb, (flags.includes("#") && PREFIXES.get(verb)) || "");
  const layout = precision === undefined ? directive : { ...directive, flags: flags.replace("0", "") };
  return signed(value < 0, inCaseOf(verb, digits), layout, prefix);
}

function formatString(value: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === "x" || verb === "X") {
    const digits = Buffer.from(value).toString("hex", 0, precision);
    const prefix = flags.includes("#") && digits ? "0x" : "";
    const text = prefix + (flags.includes(" ") ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits);
    return padded(inCaseOf(verb, text), directive);
  }
  if (!"sqv".includes(verb)) return undefined;
  const text =
    precision === undefined
      ? value
      : Array.from(value.slice(0, 2 * precision))
          .slice(0, precision)
          .join("");
  if (verb === "s" || (verb === "v" && !flags.includes("#"))) return padded(text, directive);
  const raw = verb === "q" && flags.includes("#") && !/(?!\t)[`\p{Cc}\uFEFF]/u.test(text);
  return padded(raw ? `\`${text}\`` : quote(text, '"', flags.includes("+")), directive);
}

function inCaseOf(verb: string, text: string): string {
  return verb === verb.toUpperCase() ? text.toUpperCase() : text;
}

/** Zeros go between the sign and the digits. */
function signed(negative: boolean, digits: string, directive: Directive, prefix = ""): string {
  const { flags, width = 0 } = directive;
  const sign = negative ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
  const zeros = flags.includes("0") && !flags.includes("-");
  return padded(sign + prefix + (zeros ? digits.padStart(width - sign.length, "0") : digits), directive);
}

function padded(text: string, { flags, width = 0 }: Directive): string {
  if (width === 0) return text;
  const missing = Math.max(width - text.replace(/[\uDC00-\uDFFF]/g, "").length, 0);
  return flags.includes("-")
    ? text + " ".repeat(missing)
    : (flags.includes("0") ? "0" : " ").repeat(missing) + text;
}
