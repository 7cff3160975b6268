import { execFile } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { packageFile } from "../../src/package.ts";

export const blocksOf = (page: string) =>
  [...readFileSync(packageFile("docs", page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)].map(
    ([, language, text]) => ({ language, text: text!, file: /^(?:\/\/|#) (\S+\.\w+)\n/.exec(text!)?.[1] }),
  );

/** A folder outside any project, which goes when the test ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "machine-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const PATH = [packageFile("node_modules/.bin"), process.env.PATH].join(delimiter);
  /** Runs `watchkeeper` or one of our development tools there. */
  const run = (line: string, input = "") => {
    const [command = "", ...args] = line.replace(/^watchkeeper/, "node CLI").split(" ");
    const located = args.map((arg) => (arg === "CLI" ? packageFile("dist/src/cli/main.js") : arg));
    return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: folder, env: { ...process.env, PATH, JITI_FS_CACHE: "false" } };
      execFile(command, located, options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ).stdin?.end(input);
    });
  };
  return { folder, run };
}

/** The tutorial's project, with the files of both pages, and links in place of installed packages. */
export function tutorialProject() {
  const blocks = ["writing-a-machine.md", "testing.md"].flatMap(blocksOf);
  const files = Object.fromEntries(blocks.flatMap(({ file, text }) => (file ? [[file, text]] : [])));
  const project = scratch({ ...files, "package.json": '{ "type": "module" }' });
  const modules = join(project.folder, "node_modules");
  mkdirSync(modules);
  symlinkSync(packageFile(), join(modules, "watchkeeper"));
  for (const name of ["zod", "@types"]) symlinkSync(packageFile("node_modules", name), join(modules, name));
  copyFileSync(packageFile("examples/tsconfig.json"), join(project.folder, "tsconfig.json"));
  return { ...project, blocks };
}
