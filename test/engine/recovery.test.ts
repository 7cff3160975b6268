import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as wk from "watchkeeper";
import { EmbeddedCluster } from "watchkeeper/testing";
import subscription from "../../machines/subscription/index.ts";
import {
  acknowledge,
  channelIn,
  entriesOf,
  OWN_CRDS,
  subscriptionIn,
} from "../machines/subscription/fixtures.ts";

function embedded() {
  const cluster = new EmbeddedCluster({ seed: 1 });
  onTestFinished(() => cluster.stop());
  return cluster;
}

/** A channel with one Ready Subscription, "a". */
async function subscribed() {
  const cluster = embedded();
  await cluster.api.install(OWN_CRDS);
  const channel = await cluster.api.create(channelIn("default"));
  const a = await cluster.api.create(subscriptionIn("default", "a"));
  const daemon = cluster.start([subscription]);
  await cluster.settle();
  await acknowledge(cluster.api, channel);
  await cluster.settle();
  return { cluster, daemon, channel, a };
}

test("a 404 for the path, as a proxy or a starting server gives, does not make a live object gone", async () => {
  const { cluster, daemon, channel, a } = await subscribed();
  const lift = cluster.network.intercept(({ path }) =>
    path.includes("/subscriptions/a") ? { status: 404, body: "404 page not found" } : undefined,
  );
  await acknowledge(cluster.api, channel, "False");
  await cluster.advance(3000);
  lift();
  await cluster.settle(60_000);
  expect(await entriesOf(cluster.api, channel)).toMatchObject([{ uid: a.metadata.uid }]);
  expect(daemon.actor("subscription", "a").state).toBe("pending.rejectedByChannel");
});

test("a kind that discovery leaves out is kept while its watch is merely disconnected", async () => {
  const { cluster, daemon, channel } = await subscribed();
  const { body } = await cluster.api.client.request("GET", "/apis");
  for (const version of body.items.flatMap(({ versions }) => versions))
    version.resources = version.resources.filter(({ resource }) => resource !== "subscriptions");
  cluster.network.intercept(({ path }) => {
    if (path === "/apis") return { status: 200, body: JSON.stringify(body) };
    return path.endsWith("/subscriptions") ? "reset" : undefined;
  });
  cluster.network.cutWatches("subscriptions");
  await cluster.advance(1000);
  daemon.engine.services.cache.kinds.refresh();
  await cluster.advance(10_000);
  expect(await entriesOf(cluster.api, channel)).toHaveLength(1);
});

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const orders = wk.source({ kind: CONFIG_MAP, labels: { order: "yes" }, select: wk.metaOf });
const order = (name) => ({ ...CONFIG_MAP, metadata: { name, labels: { order: "yes" } } });

/** Stays in `pending.working` for the order "odd", and is ready for any other. */
const worker = ({ work = () => undefined, reason, ...rest }) => ({
  name: "worker",
  manages: orders,
  observe: (self) => ({ observation: self }),
  chart: wk
    .statechart()
    .setup({ guards: { odd: ({ name }) => name === "odd" }, effects: { work } })
    .createMachine({
      id: "worker",
      states: {
        pending: {
          states: {
            deciding: { always: [{ guard: "odd", target: "working" }, { target: "#ready" }] },
            working: { invoke: { src: "work" }, reason },
          },
        },
        ready: {},
        finalizing: {},
        deleted: {},
      },
    }),
  ...rest,
});

async function run(machine) {
  const cluster = embedded();
  const daemon = cluster.start([machine]);
  await cluster.settle();
  await Promise.all(["odd", "plain"].map((name) => cluster.api.create(order(name))));
  await cluster.advance(5000);
  return { cluster, daemon };
}

const eventWith = (fields) => ({
  events: ({ seen }) =>
    seen.name === "odd" ? [{ about: seen, type: "Normal", reason: "Odd", ...fields }] : [],
});

test.for([
  ["a target without apiVersion", { work: ({ name }) => wk.patch({ name }, {}) }, "pending.faulted"],
  ["a reason that is not text", { reason: () => 7 }, "pending.faulted"],
  ["an Event about nothing", eventWith({ about: undefined }), "pending.faulted"],
  ["an Event without a message", eventWith({}), "pending.working"],
  [
    "memory that JSON cannot hold",
    { observe: (self) => ({ observation: self, memory: self.name === "odd" ? 2n ** 60n : 1 }) },
    "pending.working",
  ],
])("%s stops neither the process nor another actor", async ([, parts, state]) => {
  const { daemon } = await run(worker(parts));
  expect(daemon.actor("worker", "odd").state).toBe(state);
  expect(daemon.history("worker", "plain").at(-1)?.to).toBe("ready");
});

test("calls of one external effect with two inputs each have their own backoff", async () => {
  const calls = [];
  const notify = wk.external("notify", async (input) => {
    // A loop without a pause would never let the clock move.
    if (calls.push(input) > 100) await new Promise(() => {});
    throw new Error("down");
  });
  await run(worker({ work: () => [notify("a"), notify("b")] }));
  expect(new Set(calls)).toEqual(new Set(["a", "b"]));
  expect(calls.length).toBeLessThan(20);
});

test("two refused patches of one object wait for a backoff", async () => {
  const cluster = embedded();
  cluster.network.intercept(({ isWrite }) => (isWrite ? { status: 500 } : undefined));
  await cluster.api.create(order("odd"));
  cluster.start([worker({ work: (self) => ["a", "b"].map((key) => wk.patch(self, { data: { key } })) })]);
  await cluster.advance(5000);
  expect(cluster.network.writes.length).toBeLessThan(20);
});

test("a select that throws on a Secret does not quote it", async () => {
  const secret = { apiVersion: "v1", kind: "Secret" };
  const configs = wk.source({ kind: secret, select: ({ data }) => JSON.parse(atob(data.config)) });
  const cluster = embedded();
  await cluster.api.create({ ...secret, metadata: { name: "odd" }, data: { config: btoa("MARKER") } });
  const daemon = cluster.start([worker({ manages: configs })]);
  await cluster.settle();
  expect(daemon.actor("worker", "odd").reason).toMatch(/^Cannot read Secret default\/odd/);
  expect(JSON.stringify(daemon.history("worker", "odd"))).not.toContain("MARKER");
});

test("a paused Subscription still reports its channel's verdict, and its entry is left alone", async () => {
  const { cluster, daemon, channel, a } = await subscribed();
  await cluster.api.patch(a, { metadata: { annotations: { "watchkeeper.dev/paused": "true" } } });
  await cluster.settle();
  await acknowledge(cluster.api, channel, "False");
  await cluster.settle();
  expect(daemon.actor("subscription", "a").state).toBe("pending.rejectedByChannel");

  await cluster.api.patch(channel, { spec: { subscribers: null } });
  await cluster.settle();
  expect(daemon.actor("subscription", "a").state).toBe("pending.joiningChannel");
  expect(await entriesOf(cluster.api, channel)).toEqual([]);
});

test("a restored actor does not keep its stored state while the actor that it asks is faulted", async () => {
  const folder = mkdtempSync(join(tmpdir(), "recovery-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const state = join(folder, "state.db");
  const desk = wk.mailbox("desk");
  let broken = false;
  const asker = worker({
    observe: (self, reads) => ({ observation: { name: reads.ask(desk, wk.keyOf(self), {}) ?? "odd" } }),
  });
  const owner = worker({
    name: "desk",
    keyed: {},
    observe(_key, reads) {
      if (broken) throw new Error("broken");
      for (const request of reads.requests(desk)) reads.answer(request, "fine");
      return { observation: {} };
    },
  });
  const pair = wk.workflow({ name: "pair", create: () => ({ controllers: [asker, owner] }) });
  const cluster = embedded();
  await cluster.api.create(order("a"));
  const first = cluster.start([pair], { state });
  await cluster.settle();
  expect(first.actor("worker", "a").state).toBe("ready");
  await first.stop();

  broken = true;
  const second = cluster.start([pair], { state });
  await cluster.settle();
  expect(second.actor("worker", "a").state).toBe("pending.working");
});

test("memory is dropped once a process with an overlapping scope has led", async () => {
  const folder = mkdtempSync(join(tmpdir(), "recovery-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const state = join(folder, "state.db");
  const machine = worker({
    observe: (self, { now }, memory) => ({ observation: self, memory: memory ?? now }),
    memory: { schema: { parse: (stored) => stored } },
  });
  const cluster = embedded();
  await cluster.api.create(order("a"));
  const first = cluster.start([machine], { state });
  await cluster.settle();
  const { memory } = first.actor("worker", "a");
  await first.stop();

  const rival = cluster.start([machine], { namespaces: ["default"] });
  await cluster.settle();
  const second = cluster.start([machine], { state });
  await cluster.settle();
  await rival.stop();
  await cluster.settle();
  expect(second.engine.workflows[0].leadership.leading).toBe(true);
  expect(second.actor("worker", "a").memory).toBeGreaterThan(memory);
});
