import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { controller, source, statechart } from "watchkeeper";
import { EmbeddedCluster } from "watchkeeper/testing";
import subscription from "../../machines/subscription/index.ts";
import { Pass } from "../../src/engine/actors/pass.ts";
import { configMap } from "../machines/nodegroup/fixtures.ts";
import {
  acknowledge,
  channelIn,
  conditionOf,
  entriesOf,
  OWN_CRDS,
  subscriptionIn,
} from "../machines/subscription/fixtures.ts";

async function clusterWithChannels(count: number, latencyMs = 20) {
  const cluster = new EmbeddedCluster({ seed: 1, latencyMs });
  onTestFinished(() => cluster.stop());
  await cluster.api.install(OWN_CRDS);
  const channels = [];
  for (let i = 0; i < count; i++)
    channels.push(await cluster.api.create(channelIn(await cluster.api.createNamespace(`team-${i}`))));
  return { cluster, channels };
}

test("a steady stream of changes to many channels is written in batches", async () => {
  const { cluster, channels } = await clusterWithChannels(10);
  cluster.start([subscription]);
  await cluster.settle();
  for (let i = 0; i < 150; i++) {
    await cluster.api.create(subscriptionIn(`team-${i % 10}`, `s${i}`));
    await cluster.advance(4);
  }
  await cluster.settle();
  for (const channel of channels) expect(await entriesOf(cluster.api, channel)).toHaveLength(15);
  expect(cluster.network.writes.filter(({ path }) => path.includes("channels")).length).toBeLessThan(60);
});

test("a channel overtakes for a new Subscription and for a repair, but not for the backlog between them", async () => {
  const { cluster, channels } = await clusterWithChannels(1);
  for (let i = 0; i < 40; i++) await cluster.api.create(subscriptionIn("team-0", `old${i}`));
  const { engine } = cluster.start([subscription]);
  const actor = (name) => [...engine.actors()].find(({ object }) => object.name === name);
  const reaches = async (name, state) => {
    while (actor(name)?.journal.record.state !== state) await cluster.advance(1);
  };
  await reaches("old0", "pending.awaitingVerdict");
  const channel = [...engine.actors()].find(({ desk }) => desk.shared);
  await cluster.api.create(subscriptionIn("team-0", "new"));
  await reaches("new", "pending.joiningChannel");
  expect(channel.fresh).toBe(true);
  await reaches("new", "pending.awaitingVerdict");
  expect(channel.fresh).toBe(false);

  await cluster.advance(5000);
  const wiped = await cluster.api.patch(channels[0], { spec: { subscribers: [] } });
  await reaches(wiped.metadata.name, "pending.writing");
  expect(channel.fresh).toBe(true);
});

test("a Subscription that names a version which is not served does not hide the kind from the others", async () => {
  const { cluster, channels } = await clusterWithChannels(1);
  const { kind, metadata } = channels[0];
  const channel = { apiVersion: "messaging.knative.dev/*", kind, name: metadata.name };
  await cluster.api.create(subscriptionIn("team-0", "bad", { channel }));
  cluster.start([subscription]);
  await cluster.settle();
  await cluster.api.create(subscriptionIn("team-0", "good"));
  await cluster.settle();
  expect(await entriesOf(cluster.api, channels[0])).toMatchObject([{ name: "good" }]);
});

test("memo works again only when its arguments change", async () => {
  const cluster = new EmbeddedCluster();
  onTestFinished(() => cluster.stop());
  const object = await cluster.api.create(configMap("a", { left: "1", right: "1" }, "default"));
  const [calls, results] = [[], []];
  const double = ({ text }) => (calls.push(text), text + text);
  const machine = controller({
    name: "memo",
    manages: source({ kind: { apiVersion: "v1", kind: "ConfigMap" }, name: "a", select: ({ data }) => data }),
    chart: statechart()
      .setup({ guards: {}, effects: {} })
      .createMachine({
        id: "memo",
        states: {
          pending: { states: { deciding: { always: [{ target: "#ready" }] } } },
          ready: {},
          finalizing: {},
          deleted: {},
        },
      }),
    observe({ left, right }, reads) {
      results.push([left, right].map((text) => reads.memo(double, { text })).join());
      return { observation: {} };
    },
  });
  cluster.start([machine]);
  await cluster.settle();
  await cluster.api.patch(object, { data: { right: "2" } });
  await cluster.settle();
  expect(calls).toEqual(["1", "1", "2"]);
  expect([...new Set(results)]).toEqual(["11,11", "11,22"]);
});

test("a restored actor observes neither before its kind is listed nor because of an election", async () => {
  const { cluster } = await clusterWithChannels(1);
  const folder = mkdtempSync(join(tmpdir(), "watchkeeper-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const state = join(folder, "state.db");
  await cluster.api.create(subscriptionIn("team-0", "a"));
  const first = cluster.start([subscription], { state });
  await cluster.settle();
  await first.stop();

  const run = vi.spyOn(Pass.prototype, "run");
  onTestFinished(() => run.mockRestore());
  const passes = () => run.mock.contexts.filter((pass) => Object(pass).actor.object.name === "a").length;
  const refuse = (part: string) =>
    cluster.network.intercept(({ path }) => (path.includes(part) ? { status: 503 } : undefined));
  const [allowList, allowLease] = [refuse("/subscriptions"), refuse("/kube-system/leases")];
  const { engine } = cluster.start([subscription], { state });
  await cluster.advance(1000);
  expect(passes()).toBe(0);

  allowList();
  await cluster.settle(5000);
  const asStandby = passes();
  expect([asStandby > 0, engine.workflows[0].leadership.leading]).toEqual([true, false]);
  allowLease();
  await cluster.settle(60_000);
  expect([passes(), engine.workflows[0].leadership.leading]).toEqual([asStandby, true]);
});

test("a new object overtakes a backlog at every step, even when the server is slow", async () => {
  const { cluster, channels } = await clusterWithChannels(2, 1500);
  for (let i = 0; i < 400; i++) await cluster.api.create(subscriptionIn("team-0", `s${i}`));
  cluster.start([subscription], { role: "leader" });
  while (cluster.network.writes.length === 0) await cluster.advance(100);
  const late = await cluster.api.create(subscriptionIn("team-1", "late"));
  while ((await entriesOf(cluster.api, channels[1])).length === 0) await cluster.advance(100);
  await acknowledge(cluster.api, channels[1]);
  while ((await conditionOf(cluster.api, late, "Ready"))?.status !== "True") await cluster.advance(100);
  expect(cluster.network.writes.length).toBeLessThan(200);
});
