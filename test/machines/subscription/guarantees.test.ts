import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import subscription from "../../../machines/subscription/index.ts";
import { FINALIZER } from "../../../machines/subscription/observe.ts";
import { listAndWatch } from "../../../src/kube/watch.ts";
import { eventually } from "../../../src/testing/index.ts";
import { systemClock } from "../../../src/time/clock.ts";
import { useCluster } from "../../support/cluster.ts";
import {
  acknowledge,
  apiVersion,
  channelIn,
  conditionOf,
  entriesOf,
  OWN_CRDS,
  subscriptionIn,
} from "./fixtures.ts";

const cluster = useCluster({ install: [OWN_CRDS], garbageCollector: true });
const range = (count: number) => Array.from({ length: count }, (_, i) => i);
const isChannelPatch = ({ method, path }) => method === "PATCH" && path.includes("/inmemorychannels/");
const denied = { status: 400, message: 'admission webhook "imc" denied the request' };

/** A namespace with a channel, and a daemon that manages only it. */
async function setUp(options = {}) {
  const { api, proxy } = cluster;
  const namespace = await cluster.namespace();
  const channel = await api.create(channelIn(namespace));
  const start = (more = {}) => cluster.run([subscription], { namespaces: [namespace], ...options, ...more });
  const daemon = await start();
  return {
    api,
    namespace,
    channel,
    daemon,
    start,
    add: (name: string, spec?) => api.create(subscriptionIn(namespace, name, spec)),
    names: async () => (await entriesOf(api, channel)).map(({ name }) => name),
    writes: () => proxy.writes.filter(({ path }) => path.includes(`/${namespace}/`)),
    events: async () =>
      (await api.list({ apiVersion: "v1", kind: "Event" }, namespace)).map(
        ({ type, reason }) => `${type} ${reason}`,
      ),
  };
}

/** Every version of the objects of a kind, from now until the test ends. */
async function versionsOf(namespace: string, plural: string) {
  const versions = [];
  const stop = new AbortController();
  const resource = { group: "messaging.knative.dev", apiVersion, plural, namespaced: true };
  await new Promise((opened) => {
    const handler = {
      list: () => ({ add() {}, end() {} }),
      event: (object) => versions.push(object),
      opened,
      failed() {},
    };
    void listAndWatch(cluster.plane.client, systemClock, { resource, namespace }, handler, stop.signal);
  });
  onTestFinished(() => stop.abort());
  return versions;
}

describe("the channel's list", () => {
  test("never loses a live entry or regains a removed one, and leaves no actor behind", async () => {
    const { api, namespace, channel, daemon, add, names } = await setUp();
    const versions = await versionsOf(namespace, "inmemorychannels");
    const all = await Promise.all(range(100).map((i) => add(`s${i}`)));
    await expect.poll(names).toHaveLength(100);
    await Promise.all(all.map((object) => api.delete(object)));
    await expect.poll(() => [...daemon.engine.actors()].length).toBe(0);

    expect((await api.get(channel)).spec).toEqual({});
    await expect.poll(() => versions.at(-1).spec).toEqual({});
    for (const { metadata } of all) {
      const presence = versions.map(({ spec }) =>
        Number(spec.subscribers?.some(({ uid }) => uid === metadata.uid) ?? 0),
      );
      expect(presence.join("")).toMatch(/^0*1+0+$/);
    }
    const readers = daemon.engine.services.cache.watches.filter(({ label }) =>
      label.startsWith("InMemoryChannel"),
    );
    expect(readers).toHaveLength(1);
    const steps = [];
    daemon.engine.listeners.add((_, step) => steps.push(step));
    await api.patch(channel, { spec: { delivery: { retry: 1 } } });
    await daemon.settled();
    expect([steps, [...daemon.engine.actors()]]).toEqual([[], []]);
  });

  test("takes one further patch for 100 intents that arrive during a patch", async () => {
    const { daemon, add, names, writes } = await setUp();
    let release;
    const held = new Promise((resolve) => (release = resolve));
    cluster.intercept((request) => (isChannelPatch(request) ? held : undefined));
    await add("first");
    await eventually(() => writes().some(isChannelPatch));
    await Promise.all(range(100).map((i) => add(`s${i}`)));
    await eventually(() => daemon.actor("channel", "ch").desk.received.size === 101);
    release();
    await expect.poll(names).toHaveLength(101);
    expect(writes().filter(isChannelPatch)).toHaveLength(2);
  });

  test("keeps an entry that another writer adds between our read and our patch, with no Warning", async () => {
    const { api, channel, daemon, add, names, writes, events } = await setUp();
    const lift = cluster.intercept(async (request) => {
      if (isChannelPatch(request) && lift())
        await api.patch(channel, { spec: { subscribers: [{ name: "foreign" }] } });
    });
    await add("sub");
    await expect.poll(names).toEqual(["foreign", "sub"]);
    await daemon.settled();
    const patches = writes().filter(isChannelPatch);
    expect(patches.map(({ status }) => status)).toEqual([409, 200]);
    expect(JSON.parse(patches[1].body)).toEqual({
      metadata: { resourceVersion: expect.any(String) },
      spec: { subscribers: expect.any(Array) },
    });
    expect(await events()).toEqual([]);
  });

  test("is repaired when someone drops, edits or brings back an entry", async () => {
    const { api, channel, add, names } = await setUp();
    const [, gone] = [await add("stays"), await add("goes")];
    await expect.poll(names).toHaveLength(2);
    const both = await entriesOf(api, channel);
    await api.delete(gone);
    await expect.poll(() => api.get(gone)).toBeUndefined();
    for (const subscribers of [
      null,
      both,
      both.map((entry) => ({ ...entry, subscriberUri: "http://wrong" })),
    ]) {
      await api.patch(channel, { spec: { subscribers } });
      await expect.poll(() => entriesOf(api, channel)).toEqual(both.filter(({ name }) => name === "stays"));
    }
  });

  test("is not held up by one refused entry", async () => {
    const { daemon, add, names } = await setUp();
    cluster.intercept((request) =>
      isChannelPatch(request) && request.body.includes("bad.example") ? denied : undefined,
    );
    await Promise.all(["a", "bad", "b"].map((name) => add(name)));
    await daemon.reaches("subscription", "bad", "pending.syncFailed");
    await add("c");
    await expect.poll(async () => (await names()).sort()).toEqual(["a", "b", "c"]);
    for (const name of ["a", "b"])
      expect(daemon.history("subscription", name).map(({ to }) => to)).not.toContain("pending.syncFailed");
  });

  test("is read before a patch whose reply was lost is answered for", async () => {
    const { daemon, add, names, writes } = await setUp();
    const lift = cluster.intercept((request) =>
      isChannelPatch(request) && lift() ? "loseReply" : undefined,
    );
    await add("sub");
    await daemon.reaches("subscription", "sub", "pending.awaitingVerdict");
    expect([await names(), writes().filter(isChannelPatch).length]).toEqual([["sub"], 1]);
    expect(daemon.history("subscription", "sub").map(({ to }) => to)).not.toContain("pending.syncFailed");
  });
});

describe("status", () => {
  test("quotes a webhook's refusal, and recovers with no edit", async () => {
    const { api, add, events } = await setUp();
    const lift = cluster.intercept((request) => (isChannelPatch(request) ? denied : undefined));
    const sub = await add("sub");
    const failed = {
      status: "False",
      reason: "PhysicalChannelSyncFailed",
      message: expect.stringContaining(denied.message),
    };
    await expect.poll(() => conditionOf(api, sub, "AddedToChannel")).toMatchObject(failed);
    await expect.poll(events).toEqual(["Warning PhysicalChannelSyncFailed"]);
    lift();
    await expect.poll(() => conditionOf(api, sub, "AddedToChannel")).toMatchObject({ status: "True" });
    expect(await conditionOf(api, sub, "Ready")).toMatchObject({ status: "Unknown" });
  });

  test("is never Ready for a generation that the channel has not reported", async () => {
    const { api, namespace, channel, daemon, add, events } = await setUp();
    const sub = await add("sub");
    await daemon.reaches("subscription", "sub", "pending.awaitingVerdict");
    await acknowledge(api, channel);
    await expect.poll(() => conditionOf(api, sub, "Ready")).toMatchObject({ status: "True" });
    const versions = await versionsOf(namespace, "subscriptions");
    await api.patch(sub, { spec: { subscriber: { uri: "http://new.example.com" } } });
    await expect.poll(() => versions.at(-1)?.status.observedGeneration).toBe(2);
    const readiness = versions
      .filter(({ status }) => status.observedGeneration === 2)
      .map(({ status }) => status.conditions.find(({ type }) => type === "Ready").status);
    expect(readiness).toEqual(["Unknown"]);
    await expect
      .poll(async () => (await events()).sort())
      .toEqual(["Normal SubscriberSync", "Normal SubscriptionReadinessChanged"]);
  });

  test("says InvalidSpec without a request for a bad ref, while others proceed", async () => {
    const { api, daemon, add } = await setUp();
    const bad = [
      await add("nameless", { subscriber: { ref: { apiVersion: "v1", kind: "Pod" } } }),
      await add("port", { subscriber: { uri: "http://a.example.com:port/" } }),
    ];
    await add("good");
    for (const sub of bad)
      await expect.poll(() => conditionOf(api, sub, "Ready")).toMatchObject({ reason: "InvalidSpec" });
    await daemon.reaches("subscription", "good", "pending.awaitingVerdict");
    expect(cluster.proxy.requests.filter(({ path }) => path.endsWith("/pods"))).toEqual([]);
  });

  test("blames a forbidden kind only on those who name it", async () => {
    const { api, daemon, add } = await setUp();
    const lift = cluster.intercept(({ path }) =>
      path.endsWith("/services") ? { status: 403, message: "services is forbidden" } : undefined,
    );
    const sub = await add("sub", {
      subscriber: { ref: { apiVersion: "v1", kind: "Service", name: "kubernetes", namespace: "default" } },
    });
    await add("good");
    await expect
      .poll(() => conditionOf(api, sub, "Ready"))
      .toMatchObject({ reason: "SubscriberResolveFailed", message: expect.stringContaining("forbidden") });
    await daemon.reaches("subscription", "good", "pending.awaitingVerdict");
    lift();
    await expect
      .poll(async () => (await api.get(sub)).status.physicalSubscription.subscriberUri)
      .toMatch(/^http:\/\/kubernetes\.default\.svc\./);
  });
});

describe("deletion", () => {
  test("removes the entry before the finalizer, also after a refusal", async () => {
    const { api, daemon, add, names, writes } = await setUp();
    const sub = await add("sub");
    await expect.poll(names).toEqual(["sub"]);
    const lift = cluster.intercept((request) => (isChannelPatch(request) ? denied : undefined));
    await api.patch(sub, { spec: { subscriber: { uri: "http://new.example.com" } } });
    await daemon.reaches("subscription", "sub", "pending.syncFailed");
    await api.delete(sub);
    await daemon.reaches("subscription", "sub", "finalizing.syncFailed");
    expect((await api.get(sub)).metadata.finalizers).toEqual([FINALIZER]);
    lift();
    await expect.poll(() => api.get(sub)).toBeUndefined();
    const lastAccepted = () =>
      writes()
        .filter(({ status, path }) => status === 200 && !path.endsWith("/status"))
        .slice(-2)
        .map(({ body }) => Object.keys(JSON.parse(body).spec ?? { finalizer: 1 })[0]);
    await expect.poll(lastAccepted).toEqual(["subscribers", "finalizer"]);
    expect(await names()).toEqual([]);
  });

  test("does not trust a lagging cache that shows no entry", async () => {
    const { api, channel, daemon, add, names } = await setUp();
    const sub = await add("sub", {
      subscriber: { ref: { apiVersion: "v1", kind: "Service", name: "missing" } },
    });
    await daemon.reaches("subscription", "sub", "pending.awaitingSubscriber");
    await add("other");
    await daemon.reaches("subscription", "other", "pending.awaitingVerdict");
    cluster.proxy.stallWatches("/inmemorychannels");
    await api.patch(channel, {
      spec: { subscribers: [...(await entriesOf(api, channel)), { uid: sub.metadata.uid, name: "sub" }] },
    });
    await api.delete(sub);
    await expect.poll(() => api.get(sub)).toBeUndefined();
    expect(await names()).toEqual(["other"]);
  });

  test("finishes when the whole namespace goes at once, and our Lease with it", async () => {
    const { api, namespace, add, names } = await setUp();
    await Promise.all([add("a"), add("b")]);
    await expect.poll(names).toHaveLength(2);
    const lift = cluster.intercept((request) =>
      isChannelPatch(request) || request.body.includes('"finalizers"') ? denied : undefined,
    );
    await api.delete({ apiVersion: "v1", kind: "Namespace", name: namespace });
    const refusedLeases = () =>
      cluster.proxy.requests.filter(
        ({ path, status }) => path.endsWith(`${namespace}/leases`) && status === 403,
      );
    await eventually(() => refusedLeases().length > 0);
    lift();
    await expect.poll(() => api.list({ apiVersion, kind: "Subscription" }, namespace)).toEqual([]);
  });

  test("removes the entry of a Subscription that vanished while the daemon was down", async () => {
    const { api, daemon, start, add, names } = await setUp({ state: "vanished.db" });
    const [sub] = [await add("sub"), await add("stays")];
    await expect.poll(names).toHaveLength(2);
    await daemon.stop();
    await api.patch(sub, { metadata: { finalizers: null } });
    await api.delete(sub);
    await start();
    await expect.poll(names).toEqual(["stays"]);
  });

  test("removes the old entry of one that was moved and deleted before a daemon with no state began", async () => {
    const { api, daemon, start, add, names } = await setUp();
    const sub = await add("sub");
    await expect.poll(names).toEqual(["sub"]);
    await daemon.stop();
    await api.patch(sub, { spec: { channel: { name: "other" } } });
    await api.delete(sub);
    await start();
    await expect.poll(() => api.get(sub)).toBeUndefined();
    expect(await names()).toEqual([]);
  });
});

describe("restarts", () => {
  test("write nothing when everything is Ready, with the state file or without", async () => {
    const { api, channel, daemon, start, add, names, writes, events } = await setUp({ state: "restart.db" });
    await Promise.all(range(5).map((i) => add(`s${i}`)));
    await expect.poll(names).toHaveLength(5);
    await acknowledge(api, channel);
    await expect.poll(events).toHaveLength(5);
    await daemon.settled();
    const [before, record, history] = [
      writes().length,
      daemon.actor("subscription", "s0").journal.record,
      daemon.history("subscription", "s0"),
    ];
    await daemon.stop();
    for (const state of ["restart.db", "lost.db"]) {
      const again = await start({ state });
      await again.settled(500);
      const restored = await again.reaches("subscription", "s0", "ready");
      if (state === "restart.db")
        expect([restored.since, again.history("subscription", "s0")]).toEqual([record.since, history]);
      await again.stop();
    }
    expect(writes().slice(before)).toEqual([]);
  });

  test("after SIGKILL during 100 creations and 100 deletions leave exactly the right entries", async () => {
    const { api, proxy, plane } = cluster;
    const namespace = await cluster.namespace();
    const channel = await api.create(channelIn(namespace));
    const args = [
      "run",
      "--machines",
      "subscription",
      "-n",
      namespace,
      "--state",
      join(plane.folder, "killed.db"),
      "--listen",
      "127.0.0.1:0",
    ];
    const killAfter = async (matches, count: number) => {
      const daemon = cluster.spawn(args);
      let seen = 0;
      // The write goes on to the server, but its reply finds nobody.
      const lift = proxy.intercept((request) => {
        if (request.isWrite && matches(request) && ++seen === count) daemon.child.kill("SIGKILL");
      });
      await eventually(() => daemon.child.signalCode !== null, 60_000);
      lift();
    };
    const uids = async () => (await entriesOf(api, channel)).map(({ uid }) => uid).sort();
    const anyWrite = () => true;

    const all = await Promise.all(range(100).map((i) => api.create(subscriptionIn(namespace, `s${i}`))));
    for (const [matches, count] of [
      [anyWrite, 30],
      [isChannelPatch, 1],
      [anyWrite, 40],
    ])
      await killAfter(matches, count);
    const daemon = cluster.spawn(args);
    await expect.poll(uids).toEqual(all.map(({ metadata }) => metadata.uid).sort());
    await daemon.kill();

    await Promise.all(all.map((object) => api.delete(object)));
    for (const [matches, count] of [
      [isChannelPatch, 1],
      [anyWrite, 30],
    ])
      await killAfter(matches, count);
    cluster.spawn(args);
    await expect.poll(() => api.list({ apiVersion, kind: "Subscription" }, namespace)).toEqual([]);
    expect(await uids()).toEqual([]);
  });
});

describe("beside Knative", () => {
  const prefix = "controller.knative.dev.eventing.pkg.reconciler.subscription.reconciler";
  const lease = (namespace, bucket) => ({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { namespace, name: `${prefix}.${bucket}` },
  });

  test("nothing is written until Knative gives up every bucket's Lease, which then stays ours", async () => {
    const { api } = cluster;
    const systemNamespace = await cluster.namespace();
    const namespace = await cluster.namespace();
    await api.create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace: systemNamespace, name: "config-leader-election" },
      data: { buckets: "2" },
    });
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const theirs = await api.create({
      ...lease(systemNamespace, "01-of-02"),
      spec: { holderIdentity: "eventing-controller-1", leaseDurationSeconds: 60, renewTime },
    });
    const sub = await api.create(subscriptionIn(namespace, "sub"));
    const before = cluster.proxy.writes.length;
    const daemon = await cluster.run([subscription], { sections: { subscriptions: { systemNamespace } } });

    await expect
      .poll(() => daemon.engine.workflows[0].leadership.obstacle)
      .toContain("held by eventing-controller-1");
    await daemon.reaches("subscription", `${namespace}/sub`, "pending.addingFinalizer");
    await sleep(300);
    expect(cluster.proxy.writes.slice(before)).toEqual([]);
    await api.patch(theirs, { spec: { holderIdentity: "" } });
    await expect.poll(async () => (await api.get(sub)).metadata.finalizers).toEqual([FINALIZER]);
    await daemon.stop();
    for (const bucket of ["00-of-02", "01-of-02"]) {
      expect((await api.get(lease(systemNamespace, bucket))).spec).toMatchObject({
        holderIdentity: "watchkeeper",
        leaseDurationSeconds: 60,
      });
    }
  });

  test("--namespace is refused", async () => {
    const systemNamespace = await cluster.namespace();
    const daemon = await cluster.run([subscription], {
      namespaces: ["default"],
      sections: { subscriptions: { systemNamespace } },
    });
    expect((await daemon.engine.refusal).message).toMatch(/Knative is installed.*Drop --namespace/);
  });

  test("turning OIDC off deletes our account, and someone else's is never touched", async () => {
    const { api } = cluster;
    const [systemNamespace, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const features = await api.create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace: systemNamespace, name: "config-features" },
      data: { "authentication-oidc": "Enabled" },
    });
    const account = (name) => ({
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: { namespace, name: `${name}-oidc-messaging.knative.dev-subscription` },
    });
    await api.create(account("taken"));
    const [ours, taken] = [
      await api.create(subscriptionIn(namespace, "ours")),
      await api.create(subscriptionIn(namespace, "taken")),
    ];
    await cluster.run([subscription], { sections: { subscriptions: { systemNamespace } } });

    await expect
      .poll(() => conditionOf(api, taken, "OIDCIdentityCreated"))
      .toMatchObject({ status: "False" });
    const first = await eventually(() => api.get(account("ours")));
    await api.delete(first);
    await eventually(
      async () => ![undefined, first.metadata.uid].includes((await api.get(first))?.metadata.uid),
    );
    await expect
      .poll(async () => (await api.get(ours)).status?.auth)
      .toEqual({ serviceAccountName: first.metadata.name });
    await api.patch(features, { data: null });
    await expect
      .poll(async () => [await api.get(first), (await api.get(ours)).status.auth])
      .toEqual([undefined, undefined]);
    expect(await api.get(account("taken"))).toBeDefined();
  });
});
