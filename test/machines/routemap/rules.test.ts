import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { render } from "watchkeeper/go-template";
import { readConfig } from "../../../machines/routemap/config.ts";
import { isPrivileged, renderDocuments } from "../../../machines/routemap/manifest.ts";
import { versionResources } from "../../../machines/routemap/resources.ts";
import { confined, parseSpec, routemaps, type Spec } from "../../../machines/routemap/spec.ts";
import { templateData } from "../../../machines/routemap/template-data.ts";
import { ignoredWeights, inspect, signaturesOf, weigh } from "../../../machines/routemap/versions.ts";
import { readManifests } from "../../../src/kube/manifests.ts";
import { corpusFile, hasCorpus, readCase } from "../../support/corpus.ts";

describe("the configuration", () => {
  function read(text: string | Buffer) {
    const folder = mkdtempSync(join(tmpdir(), "config-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "config.yaml"), text);
    return readConfig(join(folder, "config.yaml"));
  }

  test("ignores case in keys but not in short names, and ignores unknown keys", () => {
    const config = read(
      "image: x\nCLUSTERSCOPED: true\nresourcetypes: {Svc: {Version: v1, RESOURCE: services, Conditions: [A]}}",
    );
    expect(config.clusterScoped).toBe(true);
    expect([...config.types]).toEqual([
      [
        "Svc",
        {
          kind: { group: "", version: "v1", plural: "services" },
          conditions: ["A"],
          allowPrivilegedOutput: false,
        },
      ],
    ]);
  });

  test.each([
    ["1h30m", 5_400_000],
    ["1.5h", 5_400_000],
    ["500ms", 500],
    ["0", 0],
    ["0s", 0],
    ["", 900_000],
  ])("reads defaultResync: %s", (text, ms) => expect(read(`defaultResync: ${text}`).resyncMs).toBe(ms));

  test.each(["15", "1d", "-5m", "m", "5m x", '""'])("refuses defaultResync: %s", (text) =>
    expect(() => read(`defaultResync: ${text}`)).toThrow(/config.yaml. defaultResync: must be a duration/),
  );

  test("names a missing file and a missing field", () => {
    expect(() => readConfig("/no/such.yaml")).toThrow(/such.yaml/);
    expect(() => read("resourceTypes: {x: {Version: v1}}")).toThrow(/resourceTypes.x.resource/);
  });

  test.runIf(hasCorpus)("by default is that of Iter8's chart", () =>
    expect(readConfig(undefined)).toEqual(readConfig(corpusFile("routemap/controller/config.yaml"))),
  );
});

describe("strSpec", () => {
  test("is read as leniently as Go reads it", () =>
    expect(
      parseSpec(
        "Versions: [{WEIGHT: 5.0, signature: x, resources: [{gvrshort: cm, name: 7}]}, {weight: null}, null]",
      ),
    ).toEqual({
      versions: [
        { weight: 5, resources: [{ gvrShort: "cm", name: "7" }] },
        { resources: [] },
        { resources: [] },
      ],
      routingTemplates: {},
    }));

  test.each([
    [undefined, /missing/],
    ["{{{", /strSpec:/],
    ["", /at least one version/],
    ["versions: []", /at least one version/],
    ...['"5"', "-5", "5.5", "4294967296"].map((weight) => [
      `versions: [{weight: ${weight}}]`,
      /versions.0.weight: must be a whole number/,
    ]),
    ['versions: [{resources: [{namespace: ""}]}]', /clusterScoped/],
    ["versions: [{resources: [{namespace: other}]}]", /clusterScoped/],
  ] as [string, RegExp][])("%s is invalid", (text, why) =>
    expect(confined(parseSpec(text), "own")).toMatch(why),
  );
});

describe("a version", () => {
  const READY = { type: "Available", status: "True" };
  /** Each object is the one resource of a version whose declared weight is 5. */
  function judge(...objects) {
    const selected = objects.map(
      (object) =>
        object &&
        versionResources.select({
          kind: "Deployment",
          status: { conditions: [READY] },
          ...object,
          metadata: { generation: 2, ...object.metadata },
        }),
    );
    const cluster = {
      attempt: (reads) => reads(),
      served: () => ({ namespaced: true }),
      get: (_, { name }) => selected[name],
    };
    const versions = objects.map((_, i) => ({
      weight: 5,
      resources: [{ gvrShort: "deploy", name: String(i) }],
    }));
    const spec = { versions, routingTemplates: {} };
    const { members } = inspect(spec, "own", cluster as never, readConfig(undefined), {});
    const signatures = signaturesOf(members.map((own) => own.map(({ resource }) => resource?.content)));
    return { versions: weigh(spec, members), signatures, warnings: ignoredWeights(spec, members) };
  }
  const annotated = (weight: string) => ({ metadata: { annotations: { "iter8.tools/weight": weight } } });

  test.each([
    [{ conditions: [{ type: "AVAILABLE", status: "true" }] }, undefined],
    [{ conditions: [] }, "conditionNotMet"],
    [{ conditions: [READY, { ...READY, status: "Unknown" }] }, "conditionNotMet"],
    [{ conditions: [READY], observedGeneration: 1 }, "staleGeneration"],
    [{ conditions: [{ ...READY, observedGeneration: 2 }], observedGeneration: 1 }, undefined],
    [{ conditions: [{ ...READY, observedGeneration: 1 }], observedGeneration: 2 }, "staleGeneration"],
  ])("with the status %j is out for the reason %s", (status, ailment) =>
    expect(judge({ status }).versions[0]!.reason).toBe(ailment && `deploy/0: ${ailment}`),
  );

  test.each(["1.0", "0x10", "", "4294967296", " 7", "7\n"])(
    "keeps its declared weight under the annotation %j",
    (text) =>
      expect(judge(annotated(text))).toMatchObject({
        versions: [{ weight: 5 }],
        warnings: [expect.any(String)],
      }),
  );

  test("has a weight that is neither scaled nor wrapped, and the first gets 1 if all are 0", () => {
    const weights = (...objects) => judge(...objects).versions.map(({ weight }) => weight);
    expect(weights(annotated("4294967295"), annotated("1"))).toEqual([4294967295, 1]);
    expect(weights(undefined, annotated("0"))).toEqual([1, 0]);
  });

  test("has a signature of what it runs, and none while a resource is missing", () => {
    const [first, same, ...others] = judge(
      { spec: { a: [1, 2], b: 1, replicas: 1 } },
      { spec: { b: 1, a: [1, 2], replicas: 9 }, status: {} },
      { spec: { a: [2, 1], b: 1 } },
      { kind: "ConfigMap", data: { a: "1" } },
      { kind: "ConfigMap", data: { a: "2" } },
      undefined,
    ).signatures;
    // Another value would reassign every A/B/n user at an upgrade.
    expect(first).toBe("1292815775508919948");
    expect(same).toBe(first);
    expect(new Set([first, ...others]).size).toBe(5);
    expect(others.at(-1)).toBe("");
  });
});

test.each([
  ["networking.istio.io", "destinationrules", { spec: { any: 1 } }, false],
  ["", "configmaps", { kind: "ConfigMap" }, false],
  ["", "configmaps", { kind: "ConfigMap", metadata: { labels: { "iter8.tools/kind": "routemap" } } }, true],
  ["networking.k8s.io", "networkpolicies", {}, true],
  ["apps", "deployments", { spec: { replicas: 2 } }, false],
  ["apps", "deployments", { spec: { replicas: 2, paused: true } }, true],
  ["apps", "deployments", { spec: { replicas: 2 }, metadata: { labels: {} } }, true],
  ["example.com", "databases", { spec: { replicas: 2 } }, true],
])("an output of %s/%s with %j is privileged: %s", (group, plural, fields, expected) =>
  expect(isPrivileged({ metadata: { name: "x" }, ...fields } as never, { group, plural } as never)).toBe(
    expected,
  ),
);

test.runIf(hasCorpus)(
  "every template of Iter8's release chart gives the text and the object that Go gives",
  () => {
    let rows = 0;
    for (const release of readdirSync(corpusFile("routemap/releases")).filter(
      (name) => !name.endsWith(".none"),
    )) {
      const file = (name: string) => corpusFile("routemap/releases", release, name);
      const routemap = readManifests(readFileSync(file("manifests.yaml")), release)
        .map(({ object }) => routemaps.select(object as never))
        .find(({ strSpec }) => strSpec)!;
      const spec = parseSpec(routemap.strSpec) as Spec;
      for (const { template: name, weights, text, object } of readCase(file("expected.json"))) {
        const data = templateData(
          routemap,
          spec,
          weights.map((weight) => ({ weight, signature: "" })),
        );
        const { template } = spec.routingTemplates[name]!;
        expect(render(name, template, data)).toBe(text);
        expect(renderDocuments(name, template, data)).toEqual([object]);
        rows++;
      }
    }
    expect(rows).toBe(76);
  },
);
