import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { loadAll, YAMLException, type EventType, type State } from "js-yaml";
import { isFields } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { kubernetesSchema } from "./yaml-schema.ts";

const MAX_DEPTH = 200;
const MAX_NODES = 1_000_000;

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
  function listener(event: EventType, state: State): void {
    if (event === "open") {
      if (depth === 0) documentLines.push(state.line + 1);
      if (depth === 0) kinds = 0;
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
    // Not `error.message`: it quotes the text around the fault, which may be a Secret.
    throw new YamlError(file, error.reason, error.mark.line + 1, error.mark.column + 1);
  }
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
