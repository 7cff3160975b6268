import { TemplateError } from "./errors.ts";

export interface Token {
  /** A `symbol` is one of `{{ }} | ( ) , := =`. */
  type: "text" | "symbol" | "word" | "field" | "variable" | "string" | "char" | "number" | "eof";
  text: string;
  line: number;
  /** White space comes before it. */
  spaced: boolean;
}

const SPACE = " \t\r\n";
const NAME_END = String.raw`(?=[ \t\r\n.,|:()]|\}\}|$)`;
const LETTERS = String.raw`[\p{L}\p{Nd}_]`;

const PATTERNS: [Token["type"], RegExp][] = [
  ["symbol", /:=|[=|(),]/y],
  ["number", /[+-]?\.?\d(?:[eEpP][+-]|[\w.]){0,400}/y],
  ["field", new RegExp(String.raw`\.${LETTERS}*${NAME_END}`, "uy")],
  ["variable", new RegExp(String.raw`\$${LETTERS}*${NAME_END}`, "uy")],
  ["word", new RegExp(`${LETTERS}+${NAME_END}`, "uy")],
  ["string", /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ["char", /'(?:[^'\\\n]|\\[^\n]){0,12}'/y],
];
const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /[ \t\r\n]-\}\}[ \t\r\n]*|\}\}/y;

/** Splits a template into tokens, dropping comments and what trim markers remove. */
export function* lex(name: string, source: string): Generator<Token, Token> {
  let [at, line] = [0, 1];
  const advance = (to: number): string => {
    const from = at;
    for (; at < to; at++) if (source[at] === "\n") line++;
    return source.slice(from, to);
  };
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    return pattern.test(source) ? advance(pattern.lastIndex) : undefined;
  };
  const refuse = (problem: string): never => {
    throw new TemplateError("parse", name, line, problem);
  };
  const token = (spaced: boolean): Token => {
    const start = line;
    for (const [type, pattern] of PATTERNS) {
      const text = take(pattern);
      if (text !== undefined) return { type, text, line: start, spaced };
    }
    return refuse(
      at < source.length ? `unexpected ${JSON.stringify(source.slice(at, at + 12))}` : "unclosed action",
    );
  };

  while (at < source.length) {
    const [open, start] = [source.indexOf("{{", at), line];
    const before = advance(open < 0 ? source.length : open);
    const text = take(OPEN)?.includes("-") ? trimEnd(before) : before;
    if (text) yield { type: "text", text, line: start, spaced: false };
    if (open < 0) break;
    if (source.startsWith("/*", at)) {
      const end = source.indexOf("*/", at + 2);
      if (end < 0) refuse("unclosed comment");
      advance(end + 2);
      if (!take(CLOSE)) refuse("a comment must end at the closing }}");
      continue;
    }
    yield { type: "symbol", text: "{{", line, spaced: false };
    for (let spaced = false, last = line; ; last = line) {
      if (take(CLOSE)) {
        yield { type: "symbol", text: "}}", line: last, spaced };
        break;
      }
      const space = SPACE.includes(source[at] ?? "?");
      if (space) advance(at + 1);
      else yield token(spaced);
      spaced = space;
    }
  }
  return { type: "eof", text: "", line, spaced: false };
}

/** Go trims four characters only, and a pattern anchored at the end would take quadratic time. */
function trimEnd(text: string): string {
  let end = text.length;
  while (SPACE.includes(text[end - 1] ?? "?")) end--;
  return text.slice(0, end);
}
