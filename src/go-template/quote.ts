import { ESCAPES } from "./literals.ts";

const LETTER_FOR = new Map([...ESCAPES].map(([letter, character]) => [character, letter]));
const UNPRINTABLE = String.raw`[^\p{L}\p{M}\p{N}\p{P}\p{S} ]`;
const SPECIAL_IN_GO = new RegExp(String.raw`["'\\]|${UNPRINTABLE}`, "gu");
const SPECIAL_IN_JS = new RegExp(String.raw`["'\\<>&=]|(?!\x7f)${UNPRINTABLE}`, "gu");
const ENTITIES: Record<string, string> = {
  "<": "&lt;",
  ">": "&gt;",
  "&": "&amp;",
  '"': "&#34;",
  "'": "&#39;",
};

export function hex(code: number | bigint, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

/** A Go string or character literal. */
export function quote(text: string, mark: string, asciiOnly: boolean): string {
  const escaped = text.replace(asciiOnly ? /["'\\]|[^ -~]/gu : SPECIAL_IN_GO, (character) => {
    const code = character.codePointAt(0) ?? 0;
    if (`"'`.includes(character)) return character === mark ? `\\${mark}` : character;
    const numeric =
      code < 0x80 ? `x${hex(code, 2)}` : code < 0x10000 ? `u${hex(code, 4)}` : `U${hex(code, 8)}`;
    return `\\${LETTER_FOR.get(character) ?? numeric}`;
  });
  return mark + escaped + mark;
}

export function escapeHtml(text: string): string {
  return text.replace(/[<>&"']/g, (character) => ENTITIES[character] ?? "").replaceAll("\0", "\uFFFD");
}

export function escapeJs(text: string): string {
  return text.replace(SPECIAL_IN_JS, (character) =>
    `"'\\`.includes(character)
      ? `\\${character}`
      : `\\u${hex(character.codePointAt(0) ?? 0, 4).toUpperCase()}`,
  );
}

export function escapeQuery(text: string): string {
  return Buffer.from(text)
    .toString("latin1")
    .replace(/[^\w.~-]/g, (byte) => (byte === " " ? "+" : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`));
}
