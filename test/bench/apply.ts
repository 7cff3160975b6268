// Whole processes, ours and kubectl's, against one control plane. Requests are counted in a second pass, by proxy.
// Arguments: [SIZE...]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { dump } from "js-yaml";
import { executable } from "../../dist/src/testing/binaries.js";
import { startControlPlane, startFaultProxy } from "../../dist/src/testing/index.js";
import { configMap, definition, deployment, object, secret, widget } from "../machines/apply/manifests.ts";
import { CLI } from "./support/rig.ts";
import { median, range } from "./support/timing.ts";

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 200, 1000];
const KINDS = [
  (name: string) => deployment(name),
  (name: string) => configMap(name, { level: "info", url: `http://${name}` }),
  (name: string) => secret(name, { password: `of-${name}` }),
  (name: string) =>
    object("v1", "Service", name, {
      spec: { clusterIP: "None", selector: { app: name }, ports: [{ port: 80 }] },
    }),
  (name: string) => widget(name, { size: 3, parts: [{ name }] }),
];

const plane = await startControlPlane();
const proxy = await startFaultProxy(plane);
const tools = {
  kubectl: [executable(plane.binaries, "kubectl")],
  watchkeeper: [process.execPath, CLI],
};
let namespaces = 0;

function save(name: string, objects: unknown[]) {
  const path = join(plane.folder, name);
  writeFileSync(path, objects.map((each) => dump(each, { noRefs: true, skipInvalid: true })).join("---\n"));
  return path;
}

async function seconds(
  [file, ...args]: string[],
  path: string,
  namespace: string,
  expected: string,
  kubeconfig = plane.kubeconfig,
) {
  const env = { HOME: plane.folder, KUBECONFIG: kubeconfig };
  const began = performance.now();
  const child = spawn(file!, [...args, "apply", "-n", namespace, "-f", path], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  assert(code === 0 && output.includes(expected), output);
  return (performance.now() - began) / 1000;
}

const freshNamespace = () => plane.api.createNamespace(`bench-${++namespaces}`);

try {
  await seconds(
    tools.watchkeeper,
    save("crd.yaml", [definition("Widget", "example.com")]),
    "default",
    "created",
  );
  // Warms the server's first create of each kind, its OpenAPI documents, and kubectl's cache.
  const warmUp = save(
    "warm.yaml",
    KINDS.map((make) => make("warm")),
  );
  for (const [i, tool] of [tools.kubectl, tools.watchkeeper].entries())
    await seconds(tool, warmUp, "default", i ? "unchanged" : "created");

  for (const size of sizes) {
    const objects = range(size).map((i) => KINDS[i % KINDS.length]!(`o${i}`));
    const path = save("input.yaml", objects);
    const edited = save("edited.yaml", [deployment("o0", {}, "app:2"), ...objects.slice(1)]);
    const times = {
      kubectl: { created: [], unchanged: [] },
      watchkeeper: { created: [], unchanged: [] },
    } as Record<string, Record<string, number[]>>;
    for (let round = 0; round < (size > 200 ? 1 : size > 1 ? 3 : 9); round++) {
      for (const [name, tool] of Object.entries(tools)) {
        const namespace = await freshNamespace();
        times[name]!.created!.push(await seconds(tool, path, namespace, "created"));
        // kubectl takes a tenth of a second an object, so once is enough.
        if (round === 0 || size === 1)
          times[name]!.unchanged!.push(await seconds(tool, path, namespace, "unchanged"));
      }
    }
    for (const run of ["created", "unchanged"]) {
      const [theirs, ours] = [median(times.kubectl![run]!), median(times.watchkeeper![run]!)];
      console.log(
        `${size} ${run}: kubectl ${theirs.toFixed(2)} s, watchkeeper ${ours.toFixed(2)} s, ${(theirs / ours).toFixed(1)}x`,
      );
    }
    const namespace = await freshNamespace();
    for (const [run, file] of [
      ["created", path],
      ["unchanged", path],
      ["configured", edited],
    ] as const) {
      proxy.requests.length = 0;
      await seconds(tools.watchkeeper, file, namespace, run, proxy.kubeconfig);
      console.log(`${size} ${run}: ${proxy.requests.length} requests, ${proxy.writes.length} writes`);
    }
  }
} finally {
  await proxy.stop();
  await plane.stop();
}
