import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { loadAll, YAMLException, type EventType, type State } from "js-yaml";
import { isFields } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { kubernetesSchema } from "./yaml-schema.ts";

const MAX_DEPTH = 200;
const MAX_NODES = 1_000_000;
const MAX_ALIASED_CHARACTERS = 4 * 2 ** 20;
/** What pasted text often holds, and the parser's own reason does not name. */
const LIKELY_CAUSES: [RegExp, string][] = [
  [/^```/m, "remove the Markdown fence (```)"],
  [/^ *\u00a0|:\u00a0/m, "a no-break space (U+00A0) stands where a space should"],
  [/^ *\/\//m, "comments start with #, not //"],
];

export class YamlError extends UserError {
  constructor(file: string, problem: string, line?: number, column?: number) {
    super(`${[file, line, column].filter((part) => part !== undefined).join(":")}: ${problem}`);
  }
}

export interface YamlDocument {
  value: unknown;
  /** Both count from 1, and empty documents count. */
  number: number;
  line: number;
}

/** Reads YAML or JSON as Kubernetes does, and leaves out empty documents. `file` names the input in errors. */
export function readYaml(input: string | Uint8Array, file: string): YamlDocument[] {
  const text = separateJsonObjects(decode(input, file).replace(/^\uFEFF/gm, ""));
  const lines: number[] = [];
  const budget = { nodes: MAX_NODES };
  return parse(text, file, lines).flatMap((parsed, i) => {
    const line = lines[i] ?? 1;
    const value = copy(parsed, 0, budget, (problem) => new YamlError(file, problem, line));
    return value === null || value === undefined ? [] : [{ value, number: i + 1, line }];
  });
}

function decode(input: string | Uint8Array, file: string): string {
  if (typeof input === "string") return input;
  try {
    return new TextDecoder(getBOMEncoding(input) ?? "utf-8", { fatal: true }).decode(input);
  } catch {
    throw new YamlError(file, "the text is not valid UTF-8; save it as UTF-8");
  }
}

/** `jq` prints objects in a row, where YAML needs `---` between them. */
function separateJsonObjects(text: string): string {
  if (!/^\s*\{\s*"/.test(text)) return text;
  let depth = 0;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|\{|\}(?:\s*(?=\{))?/g, (token, offset: number) => {
    if (token === "{") depth++;
    if (!token.startsWith("}") || --depth !== 0 || text[offset + token.length] !== "{") return token;
    return token.endsWith("\n") ? `${token}--- ` : `${token}\n--- `;
  });
}

function parse(text: string, file: string, documentLines: number[]): unknown[] {
  let depth = 0;
  let kinds = 0;
  let aliased = 0;
  function listener(event: EventType, state: State): void {
    // Only an alias has a value and no kind. It is paid for now, before the parser merges it or makes a key of it.
    if (event === "close" && !state.kind && state.result) {
      aliased += lengthOf(state.result, MAX_ALIASED_CHARACTERS - aliased);
      if (aliased > MAX_ALIASED_CHARACTERS)
        throw new YamlError(file, "its aliases stand for over 4 MiB of text", state.line + 1);
    }
    if (event === "open") {
      if (depth === 0) {
        documentLines.push(state.line + 1);
        kinds = 0;
      }
      if (++depth > MAX_DEPTH) throw new YamlError(file, `nested over ${MAX_DEPTH} deep`, state.line + 1);
    } else if (
      --depth === 1 &&
      state.result === "kind" &&
      state.input[state.position] === ":" &&
      ++kinds > 1
    ) {
      throw new YamlError(file, 'a second "kind": put a line of --- between two objects', state.line + 1);
    }
  }
  try {
    const options = { schema: kubernetesSchema, json: true, listener, maxDepth: MAX_DEPTH + 1 };
    return loadAll(text, null, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new YamlError(file, problemOf(error, text), error.mark.line + 1, error.mark.column + 1);
  }
}

/** Never `error.message`, nor a reason that quotes the text: it may be a Secret. */
function problemOf({ reason, mark }: YAMLException, text: string): string {
  if (/alias|anchor|\btag\b/.test(reason))
    return "an alias or tag is unknown or malformed; quote a value that starts with *, & or !";
  const soFar = text.split("\n", mark.line + 1).join("\n");
  const hint = LIKELY_CAUSES.find(([sign]) => sign.test(soFar))?.[1];
  return hint ? `${reason}; ${hint}` : reason;
}

/** About the length of a value as JSON. It stops counting past `most`, so a value may contain itself. */
function lengthOf(value: unknown, most: number): number {
  let length = 0;
  for (const left = [value]; left.length > 0 && length <= most;) {
    const next = left.pop();
    if (typeof next === "string") length += next.length;
    for (const [key, item] of typeof next === "object" && next ? Object.entries(next) : []) {
      length += Array.isArray(next) ? 2 : key.length + 4;
      left.push(item);
    }
  }
  return length;
}

/** Aliases share one object, so a small file can stand for a vast or endless one. */
function copy(
  value: unknown,
  depth: number,
  budget: { nodes: number },
  fail: (problem: string) => Error,
): unknown {
  if (depth > MAX_DEPTH) throw fail(`nested over ${MAX_DEPTH} deep once aliases are expanded`);
  if (--budget.nodes < 0) throw fail("over a million values once aliases are expanded");
  if (typeof value === "number" && !Number.isFinite(value)) throw fail("JSON has no .inf or .nan; quote it");
  if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, budget, fail));
  if (!isFields(value)) return value;
  if (Object.hasOwn(value, "[object Object]"))
    throw fail("a map is used as a key; is a {{ template }} unrendered?");
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, copy(item, depth + 1, budget, fail)]),
  );
}
