import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connect } from "../../../src/cli/connect.ts";
import { executable } from "../../../src/testing/binaries.ts";
import type { ControlPlane } from "../../../src/testing/index.ts";
import { CLI } from "../../support/cluster.ts";
import type { Json } from "./manifests.ts";

export * from "./manifests.ts";

export const recorded = (name: string): Json =>
  JSON.parse(readFileSync(new URL(`recorded/${name}.json`, import.meta.url), "utf8"));

export const asYaml = (objects: Json[]) => objects.map((each) => JSON.stringify(each)).join("\n---\n");

export function clientFor(kubeconfig: string) {
  const { client } = connect({ kubeconfig });
  onTestFinished(() => client.transport.close());
  return client;
}

export function folderWith(plane: ControlPlane, files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(plane.folder, "manifests-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

function run(file: string, args: string[], kubeconfig: string, home: string, input?: Json[]) {
  const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: kubeconfig };
  let child!: ReturnType<typeof execFile>;
  const promise = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    child = execFile(
      file,
      input ? [...args, "-f", "-"] : args,
      { env, maxBuffer: 2 ** 26 },
      (_, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
  child.stdin?.on("error", () => {}).end(input && asYaml(input));
  return Object.assign(promise, { child });
}

/** The built command. `input` goes to `-f -`. */
export const watchkeeper = (
  plane: ControlPlane,
  args: string[],
  input?: Json[],
  kubeconfig = plane.kubeconfig,
) => run(process.execPath, [CLI, ...args], kubeconfig, plane.folder, input);

export const kubectl = (plane: ControlPlane, args: string[], input?: Json[]) =>
  run(executable(plane.binaries, "kubectl"), args, plane.kubeconfig, plane.folder, input);
