import { fail } from "./errors.ts";

/** The letters that may follow a backslash, and what they stand for. */
export const ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" }),
);

const PIECE = /[^\\]+|\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g;

/** What a quoted literal holds. A number is one byte, from `\x41` or `\101`. */
function piecesOf(literal: string): (string | number)[] {
  return (literal.slice(1, -1).match(PIECE) ?? []).map((piece) => {
    const letter = piece.charAt(1);
    if (!piece.startsWith("\\")) return piece;
    if (piece.length === 2)
      return letter === literal[0] ? letter : (ESCAPES.get(letter) ?? fail(`unknown escape ${piece}`));
    if (!"xuU".includes(letter)) return parseInt(piece.slice(1), 8);
    const code = parseInt(piece.slice(2), 16);
    if (letter === "x") return code;
    return isCharacter(code) ? String.fromCodePoint(code) : fail(`${piece} is not a character`);
  });
}

export function isCharacter(code: number): boolean {
  return code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

export function stringLiteral(literal: string): string {
  if (literal.startsWith("`")) return literal.slice(1, -1).replaceAll("\r", "");
  const bytes = piecesOf(literal).map((piece) => Buffer.from(typeof piece === "number" ? [piece] : piece));
  return Buffer.concat(bytes).toString();
}

export function charLiteral(literal: string): bigint {
  const codes = piecesOf(literal).flatMap((piece) =>
    typeof piece === "number" ? piece : Array.from(piece, (character) => character.codePointAt(0) ?? 0),
  );
  return codes.length === 1 ? BigInt(codes[0] ?? 0) : fail(`${literal} is not one character`);
}

export function numberLiteral(literal: string): bigint | number {
  const digits = literal.replace(/^[+-]/, "").replace(/(?<=[\da-fox])_(?=[\da-f])/gi, "");
  const negative = literal.startsWith("-");
  if (/^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i.test(digits)) {
    const value = BigInt(digits.replace(/^0(?=\d)/, "0o"));
    if (value < 2n ** 64n) return negative ? -value : value;
  } else if (/^[\d.]*[.e][\de+-]*$/i.test(digits) && Number.isFinite(Number(digits))) {
    return negative ? -Number(digits) : Number(digits);
  }
  return fail(`bad number ${literal}`);
}
