// JavaScript's toFixed rounds ties away from zero and stops at 100 digits. Go rounds the exact value, ties to even.

/** The number 0.DIGITS × 10^point. Zero has no digits. */
interface Decimal {
  digits: string;
  point: number;
}

/** A number's magnitude as `%e`, `%f` or `%g` gives it. Without a precision, `%g` is the shortest exact form. */
export function formatFloat(value: number, verb: string, precision?: number): string {
  const magnitude = Math.abs(value);
  if (verb !== "g") {
    const [whole, places] = [exact(magnitude), precision ?? 6];
    return verb === "e"
      ? scientific(rounded(whole, places + 1), places)
      : fixed(rounded(whole, whole.point + places), places);
  }
  const decimal = precision === undefined ? shortest(magnitude) : rounded(exact(magnitude), precision || 1);
  const { digits, point } = decimal;
  return point - 1 < -4 || point - 1 >= (precision === undefined ? 6 : precision || 1)
    ? scientific(decimal, digits.length - 1)
    : fixed(decimal, Math.max(digits.length - point, 0));
}

function decimalOf(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return { digits: digits.slice(0, end), point: end > 0 ? point : 1 };
}

function shortest(magnitude: number): Decimal {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return decimalOf(mantissa.replace(".", ""), Number(exponent) + 1);
}

function exact(magnitude: number): Decimal {
  let halvings = 0;
  for (; !Number.isInteger(magnitude); halvings++) magnitude *= 2;
  const digits = (BigInt(magnitude) * 5n ** BigInt(halvings)).toString();
  return decimalOf(digits, digits.length - halvings);
}

function rounded(decimal: Decimal, kept: number): Decimal {
  const { digits, point } = decimal;
  if (kept >= digits.length) return decimal;
  if (kept < 0) return decimalOf("", 0);
  const [head, tail] = [BigInt(digits.slice(0, kept)), digits.slice(kept)];
  const result = (tail > "5" || (tail === "5" && head % 2n === 1n) ? head + 1n : head).toString();
  return decimalOf(result, point + result.length - kept);
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = String(Math.abs(point - 1)).padStart(2, "0");
  return `${fixed({ digits, point: 1 }, places)}e${point < 1 ? "-" : "+"}${exponent}`;
}

function fixed({ digits, point }: Decimal, places: number): string {
  const wholeDigits = Math.max(point, 1);
  const all = ("0".repeat(wholeDigits - point) + digits).padEnd(wholeDigits + places, "0");
  return places > 0 ? `${all.slice(0, wholeDigits)}.${all.slice(wholeDigits)}` : all;
}
