import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { byteOrder, messageOf, YamlError } from "watchkeeper";
import { readManifests } from "watchkeeper/kube";
import type { Input } from "./check.ts";

const MANIFEST = /\.(?:ya?ml|json)$/i;

/** Reads files, folders and `-` for standard input. It never throws: problems are listed, to be shown together. */
export async function readInput(paths: readonly string[], { recursive = false } = {}): Promise<Input> {
  const input: Input = { documents: [], problems: [], gaps: [] };
  const refuse = (path: string, error: unknown): void =>
    void input.problems.push(error instanceof YamlError ? error.message : `${path}: ${unreadable(error)}`);

  for (const path of new Set(paths)) {
    const [documents, problems] = [input.documents.length, input.problems.length];
    const files = path === "-" ? [{ file: path, nested: false }] : filesOf(path, recursive, refuse);
    for (const { file, nested } of files) {
      if (nested && !recursive) {
        input.gaps.push(`${file}: it is in a subfolder, so its objects would be pruned; add -R`);
        break;
      }
      const name = file === "-" ? "stdin" : file;
      try {
        const bytes = file === "-" ? await buffer(process.stdin) : readFileSync(file);
        for (const { object, number, line } of readManifests(bytes, name, (error) => refuse(name, error)))
          input.documents.push({ object, source: `${name}:${line} (document ${number})` });
      } catch (error) {
        refuse(name, error);
      }
    }
    if (input.documents.length === documents && input.problems.length === problems)
      input.gaps.push(`${path}: it holds no objects, so whatever it held before would be pruned`);
  }
  return input;
}

/** Without `recursive`, the files of subfolders come last, so that the caller may stop at the first. */
function* filesOf(
  path: string,
  recursive: boolean,
  refuse: (path: string, error: unknown) => void,
  above: string[] = [],
): Generator<{ file: string; nested: boolean }, void, undefined> {
  try {
    if (!isFolder(path)) return yield { file: path, nested: false };
    const real = realpathSync(path);
    if (above.includes(real)) return;
    const later: string[] = [];
    const descend = (folder: string): ReturnType<typeof filesOf> =>
      filesOf(folder, recursive, recursive ? refuse : () => {}, [...above, real]);
    for (const name of readdirSync(path).sort(byteOrder)) {
      const file = join(path, name);
      if (!isFolder(file)) yield* MANIFEST.test(name) ? [{ file, nested: above.length > 0 }] : [];
      else if (recursive) yield* descend(file);
      else later.push(file);
    }
    for (const folder of later) yield* descend(folder);
  } catch (error) {
    refuse(path, error);
  }
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Node says "ENOENT: no such file or directory, open 'x'". */
function unreadable(error: unknown): string {
  return `cannot read it: ${messageOf(error).replace(/^E\w+: (.*?), \w+( '.*)?$/s, "$1")}`;
}
