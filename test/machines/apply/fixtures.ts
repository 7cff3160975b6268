import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connect } from "../../../src/cli/connect.ts";
import { executable } from "../../../src/testing/binaries.ts";
import type { ControlPlane } from "../../../src/testing/index.ts";
import { CLI } from "../../support/cluster.ts";

// oxlint-disable-next-line typescript/no-explicit-any -- manifests and recorded cases have no types
export type Json = any;

export const recorded = (name: string): Json =>
  JSON.parse(readFileSync(new URL(`recorded/${name}.json`, import.meta.url), "utf8"));

export const object = (apiVersion: string, kind: string, name: string, rest: Json = {}): Json => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...rest.metadata },
});
export const configMap = (name: string, data: Json = {}, metadata?: Json) =>
  object("v1", "ConfigMap", name, { data, metadata });
export const secret = (name: string, stringData: Json, metadata?: Json) =>
  object("v1", "Secret", name, { stringData, metadata });
export const namespaceNamed = (name: string) => object("v1", "Namespace", name);
export const widget = (name: string, spec: Json = {}, metadata?: Json) =>
  object("example.com/v1", "Widget", name, { spec, metadata });
export const deployment = (name: string, metadata?: Json, image = "app:1") =>
  object("apps/v1", "Deployment", name, {
    metadata,
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: "app", image }] } },
    },
  });
export const cronJob = (name: string, schedule = "0 3 * * *") =>
  object("batch/v1", "CronJob", name, {
    metadata: { annotations: { "mia-platform.eu/autocreate": "true" } },
    spec: {
      schedule,
      jobTemplate: {
        metadata: { labels: { a: "1" }, annotations: { b: "2" } },
        spec: {
          template: { spec: { restartPolicy: "Never", containers: [{ name: "app", image: "app:1" }] } },
        },
      },
    },
  });
export const definition = (kind: string, group: string, names: Json = {}, description?: string) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s`, ...names },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: { type: "object", description, "x-kubernetes-preserve-unknown-fields": true },
          },
        },
      ],
    },
  });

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
