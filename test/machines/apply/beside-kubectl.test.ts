import { readFileSync } from "node:fs";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { apply, readInput, type Options } from "../../../machines/apply/index.ts";
import { APPLIED_KEYS, LAST_APPLIED } from "../../../machines/apply/write/record.ts";
import { readManifests } from "../../../src/kube/manifests.ts";
import { useCluster } from "../../support/cluster.ts";
import { corpusFile, hasCorpus } from "../../support/corpus.ts";
import {
  configMap,
  deployment,
  kubectl,
  object,
  recorded,
  secret,
  watchkeeper,
  widget,
  type Json,
} from "./fixtures.ts";

const cluster = useCluster();
const { setup, cases, namespace: casesNamespace } = recorded("three-way-cases");
const ours = (objects: Json, options: Partial<Options> = {}) =>
  apply(objects, { client: cluster.plane.client, ...options }).results;
const outcomes = async (...args: Parameters<typeof ours>) => [
  ...new Set((await ours(...args)).map(({ outcome }) => outcome)),
];
async function theirs(args: string[], objects?: Json[]) {
  const { code, stdout, stderr } = await kubectl(cluster.plane, args, objects);
  expect(code, stderr).toBe(0);
  return stdout;
}
const live = (manifest: Json, namespace: string): Promise<Json> =>
  cluster.api.get({ ...manifest, metadata: { name: manifest.metadata.name, namespace } });

/** Without what the server picks afresh each time. */
function comparable(value: Json) {
  const fresh =
    /^(uid|resourceVersion|creationTimestamp|managedFields|clusterIPs?|lastTransitionTime)$|controller-uid$/;
  return JSON.parse(
    JSON.stringify(value, (key, item) => (fresh.test(key) ? undefined : key === "nodePort" ? 1 : item)),
  );
}

beforeAll(async () => {
  expect(await outcomes(setup)).toEqual(["created"]);
});

describe("a recorded case ends in kubectl's object, or the recorded difference", () => {
  const request = (method: "GET" | "PATCH", path: string, options = {}): Promise<Json> =>
    cluster.plane.client.request(method, path, options).then(({ body }) => body);

  beforeAll(async () => {
    for (const verb of ["apply", "create"]) {
      const firsts = cases
        .filter(({ firstVerb }: Json) => firstVerb === verb)
        .map(({ first }: Json) => first);
      await theirs([verb, "-n", casesNamespace], firsts);
    }
  });

  test.for<Json>(cases)("$name", async ({ path, edit, manifest, kubectl: seen, watchkeeper: differs }) => {
    if (edit) await request("PATCH", edit.subresource ? `${path}/${edit.subresource}` : path, edit);
    const [result] = await ours([manifest], { namespace: casesNamespace });
    const read = () => request("GET", path.replace(/^\/apis\/[^/]+\/[^/]+/, `/apis/${manifest.apiVersion}`));
    if (!differs) {
      expect(result?.outcome, result?.reason).toBe(
        seen.exit ? "failed" : seen.changed ? "configured" : "unchanged",
      );
      // The server settles a CRD's status a moment after the write.
      return expect.poll(async () => comparable(await read())).toEqual(comparable(seen.result));
    }
    expect(result?.outcome, result?.reason).toBe("configured");
    const now = await read();
    for (const [pointer, value] of Object.entries(differs.result ?? {})) {
      const found = pointer
        .split("/")
        .slice(1)
        .reduce((at, key) => at?.[key.replaceAll("~1", "/")], now);
      expect(comparable(found ?? null), pointer).toEqual(comparable(value));
    }
  });
});

test("generated edits end in the same objects from kubectl, from us, and from the two in turn", async () => {
  const word = fc.constantFrom("a", "b", "<c&>", "é");
  const some = <T>(...items: T[]) => fc.shuffledSubarray(items, { minLength: 1 });
  const each = (names: Json[], key: string, rest: Record<string, fc.Arbitrary<unknown>>) =>
    some(...names).chain((picked) =>
      fc.tuple(
        ...picked.map((name) => fc.record({ [key]: fc.constant(name), ...rest }, { requiredKeys: [key] })),
      ),
    );
  const maybe = (model: Record<string, fc.Arbitrary<unknown>>) => fc.record(model, { requiredKeys: [] });
  const notes = fc.dictionary(fc.constantFrom("x", "9", "10"), word);
  // Dropping `labels` whole, and repeating a merge key, are where we differ on purpose.
  const metadata = fc.record(
    { labels: fc.dictionary(fc.constantFrom("k", "l"), fc.constantFrom("1", "2")), annotations: notes },
    { requiredKeys: ["labels"] },
  );
  const containers = each(["app", "proxy", "logs"], "name", {
    args: fc.array(word, { maxLength: 2 }),
    env: each(["A", "B", "C"], "name", { value: word }),
    ports: each([80, 81], "containerPort", { hostIP: fc.constant("127.0.0.1") }),
    resources: maybe({ limits: maybe({ cpu: fc.constantFrom("0.5", 1), memory: fc.constant("1Gi") }) }),
  });
  const volume = fc.constantFrom(
    { emptyDir: {} },
    { configMap: { name: "c" } },
    { secret: { secretName: "s" } },
  );
  const deployments = fc
    .tuple(
      metadata,
      containers,
      maybe({
        replicas: fc.nat(3),
        strategy: fc.constantFrom({ type: "Recreate" }, { type: "RollingUpdate" }),
      }),
      maybe({
        volumes: volume.map((source) => [{ name: "v", ...source }]),
        tolerations: each(["t", "u"], "key", { value: fc.constant("v") }),
      }),
    )
    .map(([meta, list, spec, pod]) => (name: string) => {
      const made = deployment(name, meta);
      made.spec.template.spec = { ...pod, containers: list.map((item) => ({ ...item, image: "app:1" })) };
      return { ...made, spec: { ...made.spec, ...spec } };
    });
  const services = fc
    .tuple(
      metadata,
      each([80, 443, 8080], "port", { targetPort: fc.constantFrom(1, "web") }),
      maybe({ selector: fc.dictionary(fc.constantFrom("p", "q"), fc.constant("1")) }),
    )
    .map(
      ([meta, ports, spec]) =>
        (name: string) =>
          object("v1", "Service", name, {
            metadata: meta,
            spec: { ...spec, ports: ports.map((port) => ({ ...port, name: `p${port.port}` })) },
          }),
    );
  const leaf = fc.oneof(word, fc.nat(2), fc.array(fc.nat(2), { maxLength: 2 }), notes);
  const widgets = fc
    .tuple(
      metadata,
      fc.dictionary(
        fc.constantFrom("m", "n"),
        fc.oneof(leaf, fc.dictionary(fc.constantFrom("o", "p"), leaf)),
      ),
    )
    .map(
      ([meta, spec]) =>
        (name: string) =>
          widget(name, spec, meta),
    );

  const spaces = [await cluster.namespace(), await cluster.namespace(), await cluster.namespace()];
  const sidecar = { name: "injected", image: "mesh:1" };
  for (let round = 0; round < 4; round++) {
    const manifests = [deployments, services, widgets].flatMap((kind, k) =>
      fc.sample(kind, { seed: 100 * round + k, numRuns: 6 }).map((make, i) => make(`o${i}`)),
    );
    await Promise.all(
      spaces.map(async (namespace, s) => {
        if (s === 0 || (s === 2 && round % 2 === 0)) await theirs(["apply", "-n", namespace], manifests);
        else expect(await outcomes(manifests, { namespace })).not.toContain("failed");
      }),
    );
    for (const manifest of manifests) {
      const [expected, ...others] = await Promise.all(
        spaces.map(async (namespace) =>
          JSON.parse(JSON.stringify(comparable(await live(manifest, namespace))).replaceAll(namespace, "NS")),
        ),
      );
      expect(others, `round ${round}`).toEqual([expected, expected]);
      if (round > 0) continue;
      for (const namespace of spaces) {
        const target = await live(manifest, namespace);
        const pod = target.spec.template?.spec;
        const spec = pod && { template: { spec: { containers: [...pod.containers, sidecar] } } };
        await cluster.api.patch(target, { metadata: { labels: { foreign: "1" } }, spec });
      }
    }
  }
});

test("a ConfigMap of kubectl's grows to 450 kB, loses a key, and swaps its record", async () => {
  const namespace = await cluster.namespace();
  await theirs(["apply", "-n", namespace], [configMap("c", { a: "1", b: "2" })]);
  expect(await outcomes([configMap("c", { a: "x".repeat(450_000) })], { namespace })).toEqual(["configured"]);
  const { data, metadata } = await live(configMap("c"), namespace);
  expect([Object.keys(data), Object.keys(metadata.annotations)]).toEqual([["a"], [APPLIED_KEYS]]);
});

test("no output shows a value of a Secret that kubectl made", async () => {
  const namespace = await cluster.namespace();
  await theirs(
    ["apply", "-n", namespace],
    [secret("s", { key: "old-hunter2", same: "same-hunter2", gone: "gone-hunter2" })],
  );
  const changed = secret("s", { key: "new-hunter2", same: "same-hunter2" });
  const state = `${cluster.plane.folder}/secret.db`;
  const shown = await watchkeeper(cluster.plane, ["diff", "-n", namespace], [changed]);
  expect(shown.code).toBe(1);
  expect(shown.stdout).toMatch(
    /^-  key: '\*\*\* \(before\)'\n\+  key: '\*\*\* \(after\)'\n   same: '\*\*\*'$/m,
  );
  const wrong = [
    { ...changed, imutable: true },
    { ...changed, metadata: { name: "fresh" }, imutable: true },
  ];
  const refused = await watchkeeper(cluster.plane, ["apply", "-n", namespace, "--state", state], wrong);
  expect(refused.code).toBe(1);
  expect(refused.stderr.match(/unknown field "imutable"/g)).toHaveLength(2);
  const everything = JSON.stringify([shown, refused]) + readFileSync(state, "latin1");
  for (const value of ["old-hunter2", "new-hunter2", "same-hunter2", "gone-hunter2"]) {
    expect(everything).not.toContain(value);
    expect(everything).not.toContain(btoa(value));
  }
});

test("server-side takes over what either tool applied, and stops at another manager's field", async () => {
  const namespace = await cluster.namespace();
  const options = { namespace, serverSide: true };
  await theirs(["apply", "-n", namespace], [configMap("theirs", { a: "1", b: "2" })]);
  await ours([configMap("ours", { a: "1", b: "2" })], { namespace });
  const next = ["theirs", "ours"].map((name) => configMap(name, { a: "3" }));
  expect(await outcomes(next, { ...options, dryRun: true })).toEqual(["configured"]);
  expect(await outcomes(next, options)).toEqual(["configured"]);
  for (const manifest of next) {
    const { data, metadata } = await live(manifest, namespace);
    expect([data, metadata.annotations]).toEqual([{ a: "3" }, undefined]);
  }
  expect(await outcomes(next, options)).toEqual(["unchanged"]);
  await cluster.api.patch(await live(next[0], namespace), { data: { a: "4" } });
  expect((await ours(next, options))[0]).toMatchObject({
    outcome: "failed",
    reason: expect.stringMatching(/"test".*\.data\.a/),
  });
  expect(await outcomes(next, { ...options, forceConflicts: true })).toEqual(["configured", "unchanged"]);
});

// Last: their webhooks have no backend.
test.skipIf(!hasCorpus).for(["online-boutique", "ingress-nginx", "metallb"])(
  "%s is created, then unchanged, and kubectl adds only its annotation",
  async (name) => {
    const path = corpusFile("apply/install", `${name}.yaml`);
    const input = await readInput([path]);
    expect(await outcomes(input)).toEqual(["created"]);
    expect(await outcomes(input)).toEqual(["unchanged"]);
    const manifests: Json[] = readManifests(readFileSync(path), path).map((document) => document.object);
    const read = (): Promise<Json[]> => Promise.all(manifests.map((manifest) => cluster.api.get(manifest)));
    const before = await read();
    await theirs(["apply", "-f", path]);
    for (const [i, after] of (await read()).entries()) {
      if (["Secret", "ConfigMap", "CustomResourceDefinition"].includes(after.kind))
        expect(after.metadata.annotations).toHaveProperty([LAST_APPLIED]);
      else expect(after).toEqual(before[i]);
    }
  },
);
