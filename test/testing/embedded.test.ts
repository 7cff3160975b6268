import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster } from "watchkeeper/testing";
import subscription from "../../machines/subscription/index.ts";
import { listAt } from "../../src/json/narrow.ts";

const apiVersion = "messaging.knative.dev/v1";
const channel = { apiVersion, kind: "InMemoryChannel", name: "orders" };

async function messaging(seed = 1) {
  const cluster = new EmbeddedCluster({ seed });
  onTestFinished(() => cluster.stop());
  await cluster.api.install("examples/crds/messaging.yaml");
  await cluster.api.create({ apiVersion, kind: channel.kind, metadata: { name: channel.name }, spec: {} });
  const subscribe = (name: string) =>
    cluster.api.create({
      apiVersion,
      kind: "Subscription",
      metadata: { name },
      spec: { channel, subscriber: { uri: `http://${name}.example.com` } },
    });
  const entries = async () => listAt(await cluster.api.get(channel), "spec", "subscribers");
  return { cluster, subscribe, entries };
}

async function faultyRun(seed: number) {
  const { cluster, subscribe, entries } = await messaging(seed);
  const { clock, network } = cluster;
  const faults = [
    "reset",
    "loseReply",
    { status: 500 },
    { status: 429, headers: { "Retry-After": "1" } },
  ] as const;
  const lift = network.intercept(() => faults[Math.floor(clock.random() * 20)]);
  let daemon = cluster.start([subscription]);
  for (let i = 0; i < 10; i++) {
    await subscribe(`s${i}`);
    await cluster.advance(clock.random() * 3000);
    if (i % 3 === 0) {
      cluster.server.storage.compact();
      network.cutWatches();
    }
    if (i !== 5) continue;
    daemon.kill();
    daemon = cluster.start([subscription]);
  }
  lift();
  await cluster.settle(60_000);
  expect(await entries()).toHaveLength(10);
  return network.requests.map(({ method, path, body, status }) => `${method} ${path} ${body} ${status}`);
}

test("a run with faults and a crash converges, and its seed replays it request for request", async () => {
  const run = await faultyRun(7);
  expect(run.filter((line) => line.endsWith(" 500"))).not.toEqual([]);
  expect(await faultyRun(7)).toEqual(run);
  expect(await faultyRun(8)).not.toEqual(run);
});

test("a killed daemon resumes at once from its state file", async () => {
  const folder = mkdtempSync(join(tmpdir(), "embedded-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { cluster, subscribe, entries } = await messaging();
  const first = cluster.start([subscription], { state: join(folder, "state.db") });
  await subscribe("a");
  await cluster.settle();
  const { since } = first.actor("subscription", "a")!;
  first.kill();
  await subscribe("b");
  await cluster.settle();
  expect(await entries()).toHaveLength(1);

  const second = cluster.start([subscription], { state: join(folder, "state.db") });
  await cluster.settle();
  expect(await entries()).toHaveLength(2);
  expect(second.actor("subscription", "default/a")).toMatchObject({
    state: "pending.awaitingVerdict",
    since,
  });
});

test("a stalled watch delivers what it held back", async () => {
  const { cluster, subscribe, entries } = await messaging();
  cluster.start([subscription]);
  await cluster.settle();
  const release = cluster.network.stallWatches("subscriptions");
  await Promise.all([subscribe("a"), subscribe("b")]);
  await cluster.settle();
  expect(await entries()).toEqual([]);
  release();
  await cluster.settle();
  expect(await entries()).toHaveLength(2);
});

test("a settled cluster gets no write in a virtual hour", async () => {
  const { cluster, subscribe } = await messaging();
  cluster.start([subscription]);
  await subscribe("a");
  await cluster.settle();
  const writes = cluster.network.writes.length;
  await cluster.advance(3_600_000);
  expect(cluster.network.writes).toHaveLength(writes);
});

test("a cluster that never settles says which object keeps moving", async () => {
  const { cluster, subscribe } = await messaging();
  cluster.network.intercept(({ isWrite }) =>
    isWrite ? { status: 500, message: "etcd is full" } : undefined,
  );
  cluster.start([subscription]);
  await subscribe("a");
  await expect(cluster.settle(60_000)).rejects.toThrow(/Subscription default\/a .*etcd is full/);
});

test.each([
  ["DELETE", "/api/v1/namespaces/default", {}],
  ["GET", "/api/v1/pods?labelSelector=a+in+(b)", {}],
  ["GET", "/api/v1/pods?fieldSelector=spec.nodeName%3Da", {}],
  ["GET", "/apis/apps/v1/namespaces/default/deployments/a/scale", {}],
  ["GET", "/openapi/v2", {}],
  ["POST", "/api/v1/namespaces?dryRun=All", {}],
  ["PATCH", "/api/v1/namespaces/default", { body: [], contentType: "application/json-patch+json" }],
] as const)("%s %s is refused, not guessed at", async (method, path, request) => {
  const cluster = new EmbeddedCluster();
  await expect(cluster.api.client.request(method, path, request)).rejects.toMatchObject({ status: 501 });
  await expect(cluster.settle()).rejects.toThrow("does not model");
});
