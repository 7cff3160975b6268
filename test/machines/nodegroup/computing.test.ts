import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { capacityOf } from "../../../machines/nodegroup/capacity.ts";
import { copiedSections } from "../../../machines/nodegroup/entry.ts";
import { updateEpoch } from "../../../machines/nodegroup/epoch.ts";
import { nodeVersion } from "../../../machines/nodegroup/globals/version.ts";
import { providers } from "../../../machines/nodegroup/inputs.ts";
import { picture } from "../../../machines/nodegroup/picture.ts";
import { outputs, render } from "../../../machines/nodegroup/publisher/output.ts";
import { canonicalQuantity } from "../../../machines/nodegroup/quantity.ts";
import { corpusFile, hasCorpus, readCase } from "../../support/corpus.ts";

const recorded = (file: string) => join(import.meta.dirname, "recorded", file);
const state = { last: {}, crds: {} };
const object = (kind: string, data: object) => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "x", uid: "", resourceVersion: "" },
  data,
});

test("epochs are those of the hook", () => {
  const vectors = readCase(recorded("epoch-vectors.json"));
  expect(vectors).toHaveLength(200);
  for (const { clusterUUID, name, ts, epoch } of vectors)
    expect(String(updateEpoch(clusterUUID, name, ts)), `${name} at ${ts}`).toBe(epoch);
});

const capacities: { kind: string; spec: object; expected: unknown }[] = readCase(
  hasCorpus ? corpusFile("nodegroup/capacity-vectors.json") : recorded("capacity-vectors.json"),
);
test.for(capacities)("$kind $spec has the expected capacity", ({ kind, spec, expected }) => {
  expect(capacityOf(kind, spec, () => undefined) ?? null).toEqual(expected);
});

test("a stated capacity comes before the catalog, and the catalog before the table", () => {
  const catalog = () => ({ cpu: "3", memory: "3Gi" });
  const spec = { instanceType: "m5.large" };
  expect(capacityOf("AWSInstanceClass", spec, catalog)?.cpu).toBe("3");
  expect(capacityOf("AWSInstanceClass", { ...spec, capacity: { cpu: 5, memory: 5 } }, catalog)?.cpu).toBe(
    "5",
  );
  expect(capacityOf("AWSInstanceClass", { instanceType: "constructor" }, () => undefined)).toBeUndefined();
});

test("quantities are exact, and what is not one is unknown", () => {
  const written = ["1e3", ".5Ki", "0.0001", "9007199254740993", "2048Ei"];
  expect(written.map((text) => canonicalQuantity(text, "milli"))).toEqual([
    "1k",
    "512",
    "1m",
    "9007199254740993",
    "2048Ei",
  ]);
  for (const value of ["", ".", "Gi", "-1", "4GB", "1K", "0Mi", "1e999999999", "9".repeat(1e5), null, [1]])
    expect(canonicalQuantity(value, "whole")).toBeUndefined();
});

test("the first malformed version is named, and a YAML number is one", () => {
  const malformed = (path, value) =>
    `global.${path} contains a malformed semver: ${value}: Invalid Semantic Version`;
  expect(nodeVersion({ discovered: "x", configured: "y", apiServers: ["z"] })).toBe(
    malformed("discovery.kubernetesVersion", "x"),
  );
  expect(nodeVersion({ configured: 1.2, apiServers: ["z"] })).toBe(
    malformed("clusterConfiguration.kubernetesVersion", 1.2),
  );
  expect(nodeVersion({ apiServers: ["v1.30.1-gke.100", "v1.29.3+k3s1", "2"] })).toEqual({
    major: 1,
    minor: 29,
  });
});

test("fields of newer CRDs pass through, and spec.update does not", () => {
  const spec = {
    nodeType: "Static",
    staticInstances: { count: 0 },
    kubelet: { rootDir: "", swap: false },
    update: {},
  };
  expect(copiedSections(spec)).toEqual({
    nodeType: "Static",
    staticInstances: { count: 0 },
    kubelet: { swap: false },
  });
});

test.for([
  ["AWSInstanceClass", "nova", ["nova"]],
  ['"AWSInstanceClass"', '"nova"', ["nova"]],
  ["AWSInstanceClass\r\n", "1\n", ["1"]],
  ["\uFEFFAWSInstanceClass", '["a", "", 2, null]', ["a"]],
] as const)("a provider may write %j and %j", ([kind, zones, expected]) => {
  const [instanceClassKind, encoded] = [kind, zones].map((text) => Buffer.from(text).toString("base64"));
  const selected = providers.select(object("Secret", { instanceClassKind, zones: encoded }));
  expect(selected).toEqual({ kind: "AWSInstanceClass", zones: expected });
});

test("the output has one entry a line, with sorted keys", () => {
  expect(render({ entries: [], state })["values.yaml"]).toBe(
    '{"nodeManager":{"internal":{"nodeGroups":[]}}}\n',
  );
  expect(render({ entries: [{ name: "a", cri: "\u2028" }, { name: "b" }], state })["values.yaml"]).toBe(
    '{"nodeManager":{"internal":{"nodeGroups":[\n{"cri":"\\u2028","name":"a"},\n{"name":"b"}\n]}}}\n',
  );
});

test("the output reads back as it was written, whatever an entry holds", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("[object Object]", "<<", "kind"));
  fc.assert(
    fc.property(fc.dictionary(text, text), (annotations) => {
      const content = { entries: [{ name: "a", annotations }], state };
      expect(outputs.select(object("ConfigMap", render(content)))).toEqual(content);
    }),
    { seed: 1 },
  );
});

test.for([
  ["nodeManager: [", /^values.yaml:\d/],
  ["internal: { nodeGroups: [] }", /^values.yaml: nodeManager: /],
  ["nodeManager: { internal: { nodeGroups: [{}] } }", /nodeGroups.0: an entry needs a name/],
  ["nodeManager: { internal: { nodeGroups: [{ name: a }, { name: a }] } }", /a name is repeated/],
] as const)("%s is not taken for an empty list", ([text, problem]) => {
  expect(outputs.select(object("ConfigMap", { "values.yaml": text }))).toEqual({
    problem: expect.stringMatching(problem),
  });
});

test("the picture of an entry has a row for each value, and no JSON", () => {
  const stored = {
    name: "workers",
    cloudInstances: { minPerZone: 0, zones: ["a", "b"] },
    nodeTemplate: { labels: null, taints: [{ key: "dedicated" }] },
    static: {},
  };
  const [{ rows }] = picture({ answer: { stored, published: true } });
  expect(rows.map((row) => row.map(({ label }) => label))).toEqual([
    ["name", "workers"],
    ["cloudInstances.minPerZone", "0"],
    ["cloudInstances.zones", "a, b"],
    ["nodeTemplate.labels", "(empty)"],
    ["nodeTemplate.taints[0].key", "dedicated"],
    ["static", "(empty)"],
  ]);
});
