const DECIMAL = ["", "k", "M", "G", "T", "P", "E"];
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const QUANTITY = /^\+?(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE]i|[kMGTPE])|(m)|[eE]([+-]?\d{1,2}))?$/;

/**
 * A Kubernetes quantity in canonical form: its own family, with the largest suffix that leaves a whole number.
 * It is rounded up to whole or thousandth units. Zero and what cannot be read give `undefined`.
 */
export function canonicalQuantity(value: unknown, precision: "whole" | "milli"): string | undefined {
  const match = (typeof value === "string" || typeof value === "number") && QUANTITY.exec(String(value));
  if (!match) return undefined;
  const [, whole = "", fraction = "", suffix = "", milli, exponent = "0"] = match;
  const [suffixes, base] = suffix.endsWith("i") ? [BINARY, 1024n] : [DECIMAL, 1000n];
  const digits = BigInt(whole + fraction) * base ** BigInt(suffixes.indexOf(suffix));
  const shift = (milli ? -3 : Number(exponent)) - fraction.length;
  const thousandths = precision === "milli" ? shifted(digits, shift + 3) : shifted(digits, shift) * 1000n;
  if (thousandths === 0n) return undefined;
  if (thousandths % 1000n !== 0n) return `${thousandths}m`;
  const units = thousandths / 1000n;
  const power = suffixes.findLastIndex((_, i) => units % base ** BigInt(i) === 0n);
  return `${units / base ** BigInt(power)}${suffixes[power]}`;
}

/** Moves the decimal point, and rounds up. */
function shifted(digits: bigint, places: number): bigint {
  const factor = 10n ** BigInt(Math.abs(places));
  return places >= 0 ? digits * factor : (digits + factor - 1n) / factor;
}
