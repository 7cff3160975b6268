import { describe, expect, test } from "vitest";
import routemap from "../../../machines/routemap/index.ts";
import { packageFile } from "../../../src/package.ts";
import { eventually } from "../../../src/testing/index.ts";
import { systemClock } from "../../../src/time/clock.ts";
import { useCluster } from "../../support/cluster.ts";
import { FINALIZER, route, routeTemplate, Shop, version, VS, WATCHED } from "./fixtures.ts";

const cluster = useCluster({ install: [packageFile("examples/crds/routing.yaml")] });

/** A namespace with a daemon of its own, on a clock that the test can move. */
async function setUp(options = {}) {
  const shop = new Shop(cluster.api, await cluster.namespace());
  let skipped = 0;
  const clock = { ...systemClock, now: () => Date.now() + skipped };
  const start = (more = {}) =>
    cluster.run([routemap], { namespaces: [shop.namespace], role: "leader", clock, ...options, ...more });
  const daemon = await start();
  const inNamespace = ({ path }) => path.includes(`/namespaces/${shop.namespace}/`);
  return {
    shop,
    daemon,
    start,
    writes: () =>
      cluster.proxy.writes.filter(inNamespace).map(({ path }) => path.split("/").slice(-2).join("/")),
    fail: (method: string, part: string, status = 500) =>
      cluster.intercept((request) =>
        inNamespace(request) && request.method === method && request.path.includes(part)
          ? { status }
          : undefined,
      ),
    skip: (ms: number) => {
      skipped += ms;
      for (const actor of daemon.engine.actors()) actor.hurry({ cause: "deadline" }, true);
    },
  };
}

describe("weights", () => {
  test("follow availability, and finalizers are in place before traffic", async () => {
    const { shop, writes, daemon } = await setUp();
    await shop.routemap();
    await shop.reports("pending.noVersionAvailable", { weights: [1, 0] });
    await shop.routes([1, 0]);
    await shop.deploy("v0");
    await shop.reports("ready.someVersions", {
      weights: [50, 0],
      versions: [{ available: true }, { available: false, reason: "deploy/v1: missing" }],
    });
    await shop.deploy("v1");
    await shop.reports("ready.allVersions", { weights: [50, 50] });
    expect((await shop.routes([50, 50])).metadata.ownerReferences).toEqual([
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        name: "shop",
        uid: (await shop.api.get(shop.configMap()))!.metadata.uid,
      },
    ]);
    expect(writes().indexOf("deployments/v1")).toBeLessThan(writes().lastIndexOf("virtualservices/shop"));

    await daemon.settled();
    const before = writes().length;
    await shop.annotateWeight(shop.deployment("v1"), "20");
    await shop.reports("ready.allVersions", { weights: [50, 20] });
    await daemon.settled();
    expect(writes().slice(before).sort()).toEqual([
      "configmaps/shop",
      `${shop.namespace}/events`,
      "virtualservices/shop",
    ]);
  });

  test("an annotation on a later resource is ignored, with one warning", async () => {
    const { shop, daemon } = await setUp();
    await shop.create(shop.configMap("weight"), { labels: WATCHED });
    const resources = [...version("v1").resources, { gvrShort: "cm", name: "weight" }];
    await shop.open({ versions: [version("v0"), { weight: 50, resources }] });
    await shop.annotateWeight(shop.configMap("weight"), "10");
    await shop.event("WeightIgnored");
    await shop.routes([50, 50]);
    await shop.setAvailable("v0", false);
    await shop.routes([0, 50]);
    await daemon.settled();
    expect(await shop.events("WeightIgnored")).toHaveLength(1);
  });

  test("a lagging generation keeps a version for 10 s, but does not admit one", async () => {
    const { shop, daemon, writes, skip } = await setUp();
    await shop.open();
    await daemon.settled();
    const before = writes();
    await shop.setAvailable("v1", true, 1);
    await shop.api.patch(shop.deployment("v1"), { spec: { replicas: 3 } });
    await eventually(
      () => JSON.stringify(daemon.actor("routemap", "shop")!.memory).match(/":0[,}]/g)?.length === 1,
    );
    await daemon.settled();
    expect(writes()).toEqual(before);

    await shop.routemap({}, "late");
    await shop.routes([50, 0], "late");
    skip(10_000);
    await shop.reports("ready.someVersions", {
      message: expect.stringContaining("deploy/v1: staleGeneration"),
    });
    await shop.routes([50, 0]);
  });
});

describe("outputs", () => {
  test("are restored when edited or deleted, and applied again at each resync", async () => {
    const { shop, daemon, writes, skip } = await setUp();
    await shop.open();
    await shop.api.patch(shop.route(), { spec: { weights: [0, 100] } });
    await shop.routes([50, 50]);
    await shop.api.delete(shop.route());
    await shop.routes([50, 50]);
    await daemon.settled();
    const before = writes().length;
    skip(15 * 60_000);
    await daemon.settled();
    expect(writes().slice(before)).toEqual(["virtualservices/shop"]);
  });

  test("a restart writes nothing, even without the state file, yet repairs what changed meanwhile", async () => {
    const { shop, daemon, start, writes } = await setUp({ state: "restart.db" });
    await shop.open({ routingTemplates: { a: route("shop"), b: route("old") } });
    await daemon.settled();
    await daemon.stop();
    const before = writes();
    for (const state of ["restart.db", undefined]) {
      const again = await start({ state });
      await again.reaches("routemap", "shop", "ready.allVersions");
      await again.settled();
      await again.stop();
    }
    expect(writes()).toEqual(before);

    await shop.api.patch(shop.route(), { spec: { weights: [] } });
    await shop.edit({});
    await start({ state: undefined });
    await shop.routes([50, 50]);
    await shop.gone(shop.route("old"));
  });

  test("what Iter8 applied is taken over unchanged, and fields that it set can be dropped", async () => {
    const { shop, daemon, start } = await setUp();
    await daemon.stop();
    await Promise.all([shop.deploy("v0"), shop.deploy("v1")]);
    const { uid } = (await shop.routemap()).metadata;
    const metadata = {
      name: "shop",
      labels: { old: "yes" },
      ownerReferences: [{ apiVersion: "v1", kind: "configmap", name: "shop", uid }],
    };
    await shop.api.client.request(
      "PATCH",
      `/apis/${VS.apiVersion}/namespaces/${shop.namespace}/virtualservices/shop`,
      {
        query: { fieldManager: "iter8-controller" },
        contentType: "application/apply-patch+yaml",
        body: { ...VS, metadata, spec: { weights: [50, 50] } },
      },
    );
    await start();
    await shop.reports("ready.allVersions");
    const taken = (await shop.routes([50, 50])).metadata;
    expect([taken.generation, taken.labels, taken.ownerReferences![0]!.kind]).toEqual([
      1,
      undefined,
      "ConfigMap",
    ]);
  });

  test("are pruned only when every template has succeeded, and never for a blank one", async () => {
    const { shop, daemon, fail } = await setUp();
    await shop.open({ routingTemplates: { a: route("a"), b: route("b"), c: route("c") } });
    const blank = { gvrShort: "vs", template: "# not now\n" };
    await shop.edit({
      routingTemplates: { a: blank, b: route("b2"), d: { gvrShort: "vs", template: "{{" } },
    });
    await shop.reports("pending.templateError");
    await shop.routes([50, 50], "c");
    fail("DELETE", "virtualservices/c", 403);
    await shop.edit({ routingTemplates: { a: blank, renamed: route("b2") } });
    await shop.gone(shop.route("b"));
    expect((await shop.event("StaleOutput")).message).toContain(`${shop.namespace}/c`);
    await shop.reports("ready.allVersions");
    await daemon.settled();
    for (const name of ["a", "b2", "c"]) await shop.routes([50, 50], name);
  });

  test("a broken template stops no other, and is named with its line", async () => {
    const { shop } = await setUp();
    await shop.deploy("v0");
    const b = { gvrShort: "vs", template: `${routeTemplate("shop")}---\nmore: 1\n` };
    await shop.routemap({ routingTemplates: { a: { gvrShort: "vs", template: "{{ if }}" }, b } });
    await shop.reports("pending.templateError", { message: expect.stringContaining("template a, line 1") });
    await shop.routes([50, 0]);
    await shop.deploy("v1");
    await shop.routes([50, 50]);
    await Promise.all([shop.event("TemplateError"), shop.event("ExtraDocuments")]);
  });

  test("after an invalid edit, the last valid spec drives the route", async () => {
    const { shop } = await setUp();
    await shop.open();
    await shop.edit("{{{");
    await shop.reports("pending.invalidSpec");
    await shop.annotateWeight(shop.deployment("v1"), "9");
    await shop.routes([50, 9]);
    await shop.reports("pending.invalidSpec", { weights: [50, 9] });
  });

  test("another's object is patched only once labelled, and is never owned", async () => {
    const { shop } = await setUp();
    await shop.deploy("worker", { labels: {} });
    const template = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: worker}, spec: {replicas: 7}}";
    await shop.routemap({ versions: [{}], routingTemplates: { scale: { gvrShort: "deploy", template } } });
    await shop.reports("pending.outputConflict", {
      message: expect.stringContaining("iter8.tools/watch=true"),
    });
    await shop.api.patch(shop.deployment("worker"), { metadata: { labels: WATCHED } });
    await shop.reports("ready.allVersions");
    const worker = await shop.api.get(shop.deployment("worker"));
    expect(worker).toMatchObject({ spec: { replicas: 7 } });
    expect(worker!.metadata.ownerReferences).toBeUndefined();
  });

  test("bad routemaps say what is wrong, write nothing else and harm no other", async () => {
    const { shop, writes, fail } = await setUp();
    await shop.open();
    fail("GET", "/services", 403);
    const one = (gvrShort: string, template: string) => ({
      versions: [{}],
      routingTemplates: { t: { gvrShort, template } },
    });
    const pod =
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {replicas: 1, template: {}}}";
    const bad = {
      spins: [one("vs", "{{range 99999999999}}{{end}}"), "templateError", "steps"],
      steals: [one("vs", routeTemplate("shop")), "outputConflict", "the routemap shop owns"],
      escalates: [one("deploy", pod), "outputRefused", "allowPrivilegedOutput"],
      disguises: [one("vs", pod), "templateError", "must give a VirtualService"],
      strays: [one("vs", routeTemplate("x, namespace: default")), "templateError", "metadata.namespace"],
      rewrites: [
        one("cm", "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}"),
        "outputRefused",
        "ConfigMap",
      ],
      untyped: [one("nope", routeTemplate("x")), "templateError", "resourceTypes"],
      nameless: [one("vs", "a: b"), "templateError", "metadata.name"],
      peeks: [
        { versions: [{ resources: [{ gvrShort: "deploy", name: "v0", namespace: "default" }] }] },
        "invalidSpec",
        "clusterScoped",
      ],
    } as const;
    for (const [name, [spec]] of Object.entries(bad)) await shop.routemap(spec, name);
    for (const [name, [, state, text]] of Object.entries(bad))
      await shop.reports(`pending.${state}`, { message: expect.stringContaining(text) }, name);
    await shop.routemap(
      { versions: [{}], routingTemplates: { a: route("twin"), b: route("twin") } },
      "twins",
    );
    await shop.reports(
      "pending.outputConflict",
      { message: expect.stringContaining("as does template a") },
      "twins",
    );
    await shop.routemap(one("svc", "{apiVersion: v1, kind: Service, metadata: {name: x}}"), "blind");
    await shop.api.delete(shop.deployment("v1"));
    await shop.routes([50, 0]);
    await shop.gone(shop.deployment("v1"));
    expect(writes().filter((path) => path.endsWith("/x"))).toEqual([]);
  });

  test("a CRD that is installed later needs no restart", async () => {
    const { shop } = await setUp();
    const group = "gateway.networking.k8s.io";
    const template = `{apiVersion: ${group}/v1beta1, kind: HTTPRoute, metadata: {name: shop}}`;
    await shop.routemap({
      versions: [{}],
      routingTemplates: { a: { gvrShort: "httproute", template }, b: route("shop") },
    });
    await shop.reports("pending.applyFailed", { message: expect.stringContaining("install its CRD") });
    await shop.routes([1]);
    const crd = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
    const { spec } = (await shop.api.get({ ...crd, name: "virtualservices.networking.istio.io" }))!;
    await shop.api.create({
      ...crd,
      metadata: {
        name: `httproutes.${group}`,
        annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" },
      },
      spec: { ...(spec as object), group, names: { kind: "HTTPRoute", plural: "httproutes" } },
    });
    await shop.reports("ready.allVersions");
  });
});

describe("the finalizer", () => {
  test("holds a deleted version until the route has dropped it", async () => {
    const { shop, daemon, fail } = await setUp();
    await shop.open();
    const lift = fail("PATCH", "virtualservices");
    await shop.api.delete(shop.deployment("v1"));
    await shop.reports("pending.applyFailed", { message: expect.stringContaining("injected fault") });
    expect((await shop.event("Failed to apply template")).involvedObject).toMatchObject(shop.route());
    await daemon.reaches("routemap-finalizer", "v1", "finalizing.draining");
    await shop.finalizers("v1", [FINALIZER]);
    lift();
    await shop.gone(shop.deployment("v1"));
    expect((await shop.api.get(shop.route()))!.spec).toEqual({ weights: [50, 0] });
  });

  test("waits for every user, but for no more than 5 minutes", async () => {
    const { shop, daemon, skip } = await setUp();
    await shop.open();
    await shop.routemap({ routingTemplates: { a: { gvrShort: "vs", template: "{{" } } }, "broken");
    await shop.reports("pending.templateError", {}, "broken");
    await shop.api.delete(shop.deployment("v1"));
    await shop.routes([50, 0]);
    await daemon.settled();
    await shop.finalizers("v1", [FINALIZER]);
    skip(5 * 60_000);
    await shop.gone(shop.deployment("v1"));
    expect((await shop.event("DrainTimedOut")).involvedObject).toMatchObject({ name: "broken" });
  });

  test("lets the only version go", async () => {
    const { shop } = await setUp();
    await shop.open({ versions: [version("v0")] });
    await shop.api.delete(shop.deployment("v0"));
    await shop.gone(shop.deployment("v0"));
    await shop.routes([1]);
  });

  test("leaves a resource that loses its label, even while the daemon is down, and keeps other finalizers", async () => {
    const { shop, daemon, start } = await setUp({ state: "label.db" });
    await shop.open();
    const finalizers = ["example.com/b", FINALIZER, "example.com/a"];
    await shop.api.patch(shop.deployment("v1"), { metadata: { labels: null, finalizers } });
    await shop.finalizers("v1", ["example.com/b", "example.com/a"]);
    await shop.routes([50, 0]);
    await daemon.stop();
    await shop.api.patch(shop.deployment("v0"), { metadata: { labels: null } });
    await start();
    await shop.finalizers("v0", []);
  });

  test("goes when its last user drops the resource or is deleted", async () => {
    const { shop, daemon } = await setUp();
    await shop.open();
    await shop.routemap({ versions: [version("v0")] }, "other");
    await shop.reports("ready.allVersions", {}, "other");
    await shop.edit({ versions: [{}] });
    await shop.finalizers("v1", []);
    await daemon.settled();
    await shop.finalizers("v0", [FINALIZER]);
    await shop.api.delete(shop.configMap("other"));
    await shop.finalizers("v0", []);
    await eventually(() => [...daemon.engine.actors()].length === 1);
  });

  test("is taken off what Iter8 left behind, and put on nothing unused", async () => {
    const { shop, writes } = await setUp();
    await shop.deploy("unused");
    await shop.deploy("left", { finalizers: [FINALIZER] });
    await shop.api.delete(shop.deployment("left"));
    await shop.gone(shop.deployment("left"));
    expect(writes()).not.toContain("deployments/unused");
  });

  test("that cannot be added gives a warning, and traffic flows anyway", async () => {
    const { shop, fail } = await setUp();
    fail("PATCH", "deployments", 403);
    await shop.open();
    await shop.routes([50, 50]);
    await shop.event("Failed to add Iter8 finalizer");
  });

  test("on a resource that is gone by the time it is removed is a success", async () => {
    const { shop, daemon } = await setUp();
    await shop.open();
    cluster.intercept(async ({ method, path }) => {
      if (method === "PATCH" && path.endsWith(`${shop.namespace}/deployments/v1`))
        await shop.api.patch(shop.deployment("v1"), { metadata: { finalizers: null } });
      return undefined;
    });
    await shop.api.delete(shop.deployment("v1"));
    await shop.gone(shop.deployment("v1"));
    await daemon.settled();
    expect(daemon.actor("routemap-finalizer", "v1")!.journal.record.state).toBe("deleted");
    expect(await shop.events("Failed to delete Iter8 finalizer")).toEqual([]);
  });
});
