import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster } from "watchkeeper/testing";
import routemap from "../../../machines/routemap/index.ts";
import { knownVersions } from "../../../src/cli/iter8-abn.ts";
import { iter8Settings } from "../../../src/cli/iter8.ts";
import { route, Shop, version } from "./fixtures.ts";

async function setUp() {
  const cluster = new EmbeddedCluster();
  const folder = mkdtempSync(join(tmpdir(), "routemap-"));
  onTestFinished(async () => {
    await cluster.stop();
    rmSync(folder, { recursive: true });
  });
  await cluster.api.install("examples/crds/routing.yaml");
  const shop = new Shop(cluster.api, "default");
  await shop.deploy("v0");
  return {
    cluster,
    shop,
    weights: async () => (await shop.api.get(shop.route()))?.spec,
    async start(routemaps = {}) {
      const state = join(folder, "state.db");
      const daemon = cluster.start([routemap], { role: "leader", state, sections: { routemaps } });
      await cluster.advance(2000);
      return daemon;
    },
  };
}

test("A/B/n keeps its weights while the API server is down, also with a version missing", async () => {
  const { cluster, shop, start } = await setUp();
  await shop.routemap();
  const daemon = await start();
  const before = knownVersions(daemon.engine)("default", "shop");
  expect(before).toMatchObject([{ weight: 50 }, { weight: 0 }]);
  cluster.network.intercept(() => ({ status: 503 }));
  cluster.network.cutWatches("/");
  await cluster.advance(60_000);
  expect(daemon.actor("routemap", "shop")?.state).toBe("pending.syncing");
  expect(knownVersions(daemon.engine)("default", "shop")).toEqual(before);
});

test.each([
  ["10.96.0.1", "0.0.0.0"],
  ["fd00::1", "::"],
])("where the API server is at %s, A/B/n is to listen on %s", (KUBERNETES_SERVICE_HOST, host) => {
  const env = { KUBERNETES_SERVICE_HOST, POD_NAMESPACE: "default", ABN_CONFIG_FILE: "absent.yaml" };
  expect(iter8Settings({ loglevel: "error" }, env)[0].abnListen).toEqual({ host, port: 50051 });
});

test("a template that feeds on its own output is slowed down, and says so", async () => {
  const { cluster, shop, start } = await setUp();
  const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: info, labels: {iter8.tools/watch: "true"}},
    data: {signature: "{{ (index .Versions 0).Signature }}"}}`;
  await shop.routemap({
    versions: [{ resources: [{ gvrShort: "cm", name: "info" }] }],
    routingTemplates: { info: { gvrShort: "cm", template } },
  });
  const daemon = await start();
  expect(daemon.actor("routemap", "shop")?.reason).toContain("keeps changing the ConfigMap info");
  const before = cluster.network.writes.length;
  await cluster.advance(20_000);
  const applies = cluster.network.writes.slice(before).filter(({ path }) => path.endsWith("/info"));
  expect(applies.length).toBeLessThanOrEqual(10);
});

test("a stale output of a type that cannot be read holds back neither route nor drain, and goes once it can", async () => {
  const { cluster, shop, start, weights } = await setUp();
  await shop.deploy("v1");
  const service = { apiVersion: "v1", kind: "Service", name: "old" };
  const old = { gvrShort: "svc", template: "{apiVersion: v1, kind: Service, metadata: {name: old}}" };
  await shop.routemap({ routingTemplates: { split: route("shop"), old } });
  await (await start()).stop();
  const lift = cluster.network.intercept(({ path }) =>
    path.includes("/services") ? { status: 403 } : undefined,
  );
  await shop.edit({});
  await shop.api.delete(shop.deployment("v1"));
  const daemon = await start();
  expect(daemon.actor("routemap", "shop")?.state).toBe("ready.someVersions");
  expect(await weights()).toEqual({ weights: [50, 0] });
  expect(await shop.api.get(shop.deployment("v1"))).toBeUndefined();
  expect(await shop.events("StaleOutput")).toHaveLength(1);
  lift();
  await cluster.advance(60_000);
  expect(await shop.api.get(service)).toBeUndefined();
});

test("a forbidden delete of a stale output is tried again at each resync, and warned of once", async () => {
  const { cluster, shop, start } = await setUp();
  await shop.routemap();
  await start();
  const lift = cluster.network.intercept(({ method }) => (method === "DELETE" ? { status: 403 } : undefined));
  await shop.edit({ routingTemplates: { split: route("renamed") } });
  await cluster.advance(20 * 60_000);
  expect(cluster.network.writes.filter(({ method }) => method === "DELETE")).toHaveLength(2);
  expect(await shop.events("StaleOutput")).toHaveLength(1);
  lift();
  await cluster.advance(15 * 60_000);
  expect(await shop.api.get(shop.route())).toBeUndefined();
});

test("a forbidden delete of a stale output is tried again even if resyncs are off", async () => {
  const { cluster, shop, start } = await setUp();
  await shop.routemap();
  await start({ defaultResync: "0" });
  const lift = cluster.network.intercept(({ method }) => (method === "DELETE" ? { status: 403 } : undefined));
  await shop.edit({ routingTemplates: { split: route("renamed") } });
  await cluster.advance(60_000);
  lift();
  expect(await shop.api.get(shop.route())).toBeDefined();
  await cluster.advance(10 * 60_000);
  expect(await shop.api.get(shop.route())).toBeUndefined();
});

test("a workload that Iter8 scaled, and so came to own, outlives its template", async () => {
  const { cluster, shop, start } = await setUp();
  const template = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: worker}, spec: {replicas: 7}}";
  const { metadata } = await shop.routemap({ routingTemplates: { scale: { gvrShort: "deploy", template } } });
  const ownerReferences = [{ apiVersion: "v1", kind: "configmap", name: "shop", uid: metadata.uid }];
  await shop.deploy("worker", { ownerReferences });
  await start();
  await shop.edit({});
  await cluster.advance(2000);
  expect(await shop.api.get(shop.deployment("worker"))).toMatchObject({ spec: { replicas: 7 } });
});

test("once clusterScoped is off, a remembered spec no longer follows another namespace", async () => {
  const { cluster, shop, start, weights } = await setUp();
  await cluster.api.createNamespace("other");
  const other = new Shop(cluster.api, "other");
  await other.deploy("v1");
  const resources = [{ gvrShort: "deploy", name: "v1", namespace: "other" }];
  await shop.routemap({ versions: [version("v0"), { weight: 50, resources }] });
  await (await start({ clusterScoped: true })).stop();
  await other.annotateWeight(other.deployment("v1"), "7");
  const daemon = await start();
  expect(daemon.actor("routemap", "shop")?.reason).toMatch(/left as they are.*needs clusterScoped/);
  expect(await weights()).toEqual({ weights: [50, 50] });
});
