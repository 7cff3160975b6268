import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  addFinalizer,
  apply,
  controller,
  metaOf,
  patch,
  source,
  statechart,
  stringAt,
  workflow,
} from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { eventually } from "../../src/testing/index.ts";
import { systemClock } from "../../src/time/clock.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster();
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const DAY = 86_400_000;

const orders = source({
  kind: CONFIG_MAP,
  labels: { order: "yes" },
  select: (object) => ({ self: metaOf(object), ...object.data }),
});
const inputs = source({ select: (object) => stringAt(object, "data", "value") ?? "" });
const secrets = source({
  kind: { apiVersion: "v1", kind: "Secret" },
  metadataOnly: true,
  select: () => true,
});

/** Copies `value` from an input to a ConfigMap of its own. An order's other keys turn on one behaviour each. */
const copier = workflow({
  name: "copier",
  create: () => ({
    controllers: [
      controller({
        name: "copier",
        manages: orders,
        memory: { schema: z.object({ writes: z.number() }), initial: { writes: 0 } },
        observe(order, reads, memory) {
          const { namespace, name } = order.self;
          const kind = order.kind ? JSON.parse(order.kind) : CONFIG_MAP;
          const wanted = order.input
            ? reads.get({ ...inputs, kind }, { namespace, name: order.input })
            : order.value;
          const copy = reads.get({ ...inputs, kind: CONFIG_MAP }, { namespace, name: `${name}-copy` });
          const early = !reads.passed(Number(order.notBefore ?? 0));
          const secretMissing = order.secret !== undefined && !reads.get(secrets, order.self);
          if (order.throwIn === "observe") throw new Error("observe broke");
          return {
            observation: { order, wanted, copy, early, secretMissing },
            memory: { writes: memory.writes + reads.outcomes.length },
          };
        },
        events: ({ seen: { order } }) =>
          order.say ? [{ about: order.self, type: "Normal", reason: "Said", message: order.say }] : [],
        chart: statechart()
          .setup({
            guards: {
              early: ({ order, early }) => (order.throwIn === "guard" ? JSON.parse("{") : early),
              lacksFinalizer: ({ order }) =>
                order.finalize !== undefined && order.self.finalizers.length === 0,
              pruned: ({ order }) => order.prune !== undefined,
              secretMissing: ({ secretMissing }) => secretMissing,
              noInput: ({ wanted }) => wanted === undefined,
              differs: ({ wanted, copy }) => wanted !== copy,
            },
            effects: {
              hold: ({ order }) => addFinalizer(order.self, "example.com/hold"),
              prune: ({ order }) => patch(order.self, { unknownField: 1 }),
              secret: ({ order }) =>
                apply({
                  apiVersion: "v1",
                  kind: "Secret",
                  metadata: { namespace: order.self.namespace, name: order.self.name },
                  data: { key: ["MARKER"] },
                }),
              copy: ({ order: { self }, wanted }) =>
                apply({
                  ...CONFIG_MAP,
                  metadata: { namespace: self.namespace, name: `${self.name}-copy` },
                  data: { value: wanted },
                }),
            },
          })
          .createMachine({
            id: "copier",
            states: {
              pending: {
                states: {
                  deciding: {
                    always: [
                      { guard: "early", target: "early" },
                      { guard: "lacksFinalizer", target: "holding" },
                      { guard: "pruned", target: "pruning" },
                      { guard: "secretMissing", target: "secret" },
                      { guard: "noInput", target: "noInput" },
                      { guard: "differs", target: "copying" },
                      { target: "#ready" },
                    ],
                  },
                  early: {},
                  holding: { invoke: { src: "hold" } },
                  pruning: { invoke: { src: "prune" } },
                  secret: { invoke: { src: "secret" } },
                  noInput: {},
                  copying: { invoke: { src: "copy" } },
                },
              },
              ready: {},
              finalizing: {},
              deleted: {},
            },
          }),
      }),
    ],
  }),
});

/** A clock whose time can be moved on. Timers that come due by a jump fire. */
function jumpingClock() {
  let offset = 0;
  const timers = new Set();
  const clock = {
    ...systemClock,
    now: () => Date.now() + offset,
    after(ms, action) {
      const timer = { at: clock.now() + ms, fire: () => (cancel(), action()) };
      const stop = systemClock.after(ms, timer.fire);
      const cancel = () => (stop(), timers.delete(timer));
      timers.add(timer);
      return cancel;
    },
    jump(ms) {
      offset += ms;
      for (const timer of Array.from(timers)) if (timer.at <= clock.now()) timer.fire();
    },
  };
  return clock;
}

async function setUp() {
  const { api, proxy } = cluster;
  const namespace = await cluster.namespace();
  const configMap = (name, data?, labels?) => ({
    ...CONFIG_MAP,
    metadata: { namespace, name, labels },
    data,
  });
  return {
    api,
    namespace,
    configMap,
    start: (options = {}) => cluster.run([copier], { namespaces: [namespace], role: "leader", ...options }),
    order: (name, data) => api.create(configMap(name, data, { order: "yes" })),
    copyOf: async (name) => (await api.get(configMap(`${name}-copy`)))?.data?.value,
    writes: () => proxy.writes.filter(({ path }) => path.includes(`/${namespace}/`)),
    onWrite: (rule) =>
      cluster.intercept((request) =>
        request.isWrite && request.path.includes(`/${namespace}/`) ? rule(request) : undefined,
      ),
  };
}

describe("reading is subscribing", () => {
  test("an absent input is noticed when it appears, and history says what woke the actor", async () => {
    const { api, configMap, order, copyOf, start } = await setUp();
    const daemon = await start();
    await order("a", { input: "in" });
    await daemon.reaches("copier", "a", "pending.noInput");
    await api.create(configMap("in", { value: "1" }));
    await daemon.reaches("copier", "a", "ready");
    expect(await copyOf("a")).toBe("1");
    expect(daemon.history("copier", "a").slice(-2)).toMatchObject([
      {
        from: "pending.noInput",
        to: "pending.copying",
        triggers: [{ cause: "created", object: { name: "in" } }],
      },
      {
        from: "pending.copying",
        to: "ready",
        triggers: [],
        effects: [{ name: "copy", type: "apply", status: 201 }],
      },
    ]);
    await daemon.stop();
  });
});

describe("watches", () => {
  const widget = { apiVersion: "example.com/v1", kind: "Widget" };
  const versions = [
    {
      name: "v1",
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    },
  ];
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions,
    },
  };

  test("start when a CRD comes, and stop when nobody reads them", async () => {
    const { api, namespace, start, order, copyOf } = await setUp();
    const clock = jumpingClock();
    const daemon = await start({ clock });
    const a = await order("a", { input: "w", kind: JSON.stringify(widget) });
    await daemon.reaches("copier", "a", "pending.noInput");
    await api.create(crd);
    await api.create({ ...widget, metadata: { namespace, name: "w" }, data: { value: "1" } });
    await expect.poll(() => copyOf("a")).toBe("1");
    await api.delete(a);
    await eventually(() => !daemon.actor("copier", "a"));
    clock.jump(61_000);
    await expect
      .poll(() => cluster.proxy.openWatches.map(({ query }) => query.get("labelSelector")))
      .toEqual(["order=yes"]);
  });

  test("that are forbidden read as unknown, never as absent", async () => {
    const { start, order, writes, namespace } = await setUp();
    const lift = cluster.intercept(({ path, query }) =>
      path.endsWith(`${namespace}/configmaps`) && !query.has("labelSelector")
        ? { status: 403, message: "no right" }
        : undefined,
    );
    await order("a", { value: "1" });
    const daemon = await start();
    await expect
      .poll(() => daemon.actor("copier", "a")?.journal.record)
      .toMatchObject({ state: "pending.syncing", reason: expect.stringContaining("no right") });
    expect(writes()).toEqual([]);
    lift();
    await daemon.reaches("copier", "a", "ready");
  });

  test("leave a quiet cluster alone", async () => {
    const { api, start, order, configMap } = await setUp();
    await order("a", { value: "1" });
    const daemon = await start();
    await daemon.reaches("copier", "a", "ready");
    await daemon.settled();
    const [requests, history] = [cluster.proxy.requests.length, daemon.history("copier", "a")];
    await api.patch(configMap("a"), { metadata: { annotations: { unselected: "x" } } });
    await daemon.settled(1000);
    expect([cluster.proxy.requests.slice(requests), daemon.history("copier", "a")]).toEqual([[], history]);
  });
});

describe("effects", () => {
  test("never run twice at once, and a change that arrives during one gets another pass", async () => {
    const { api, start, order, copyOf, onWrite, writes } = await setUp();
    let release;
    const held = new Promise((resolve) => (release = resolve));
    onWrite(() => held);
    const daemon = await start();
    const a = await order("a", { value: "1" });
    await eventually(() => writes().length === 1);
    await api.patch(a, { data: { value: "2" } });
    const { resourceVersion } = (await api.patch(a, { data: { value: "3" } })).metadata;
    const { edges, object } = daemon.actor("copier", "a");
    await expect
      .poll(() => daemon.engine.services.cache.sighting(edges, object))
      .toMatchObject({ resourceVersion });
    await sleep(300);
    expect([writes().length, daemon.actor("copier", "a").journal.record.state]).toEqual([
      1,
      "pending.copying",
    ]);
    release();
    await expect.poll(() => copyOf("a")).toBe("3");
    expect(writes()).toHaveLength(2);
  });

  test("do not recreate an object that is deleted between our read and our write", async () => {
    const { api, start, order, onWrite, configMap } = await setUp();
    const daemon = await start();
    await daemon.settled();
    onWrite(() => api.delete(configMap("a")));
    const a = await order("a", { finalize: "" });
    await expect
      .poll(() => daemon.engine.services.store.find("copier", a.metadata.uid)?.state)
      .toBe("deleted");
    expect(await api.get(a)).toBeUndefined();
  });

  test("do not overwrite an object that appears between our read and our write", async () => {
    const { api, start, order, onWrite, configMap, writes } = await setUp();
    const lift = onWrite(async () => {
      if (lift()) await api.create(configMap("a-copy", { value: "1", theirs: "kept" }));
    });
    const daemon = await start();
    await order("a", { value: "1" });
    await daemon.reaches("copier", "a", "ready");
    expect(writes().map(({ status }) => status)).toEqual([409]);
  });

  test("wait out Retry-After across a restart, unless they are different", async () => {
    const { api, start, order, copyOf, onWrite, writes } = await setUp();
    const lift = onWrite(() => ({
      status: 429,
      body: "Too many requests",
      headers: { "retry-after": "200" },
    }));
    await order("later", { value: "1" });
    const edited = await order("edited", { value: "1" });
    const first = await start({ state: "backoff.db" });
    await expect
      .poll(() => ["later", "edited"].map((name) => first.actor("copier", name)?.journal.record.reason))
      .toEqual(Array(2).fill("Copying; copy failed: Too many requests"));
    await first.stop();
    lift();

    const clock = jumpingClock();
    const second = await start({ state: "backoff.db", clock });
    await second.settled();
    expect(writes()).toHaveLength(2);
    await api.patch(edited, { data: { value: "2" } });
    await expect.poll(() => copyOf("edited")).toBe("2");
    expect(await copyOf("later")).toBeUndefined();
    clock.jump(200_000);
    await expect.poll(() => copyOf("later")).toBe("1");
  });

  test("are not resent when the server accepts them and keeps nothing", async () => {
    const { start, order, writes } = await setUp();
    await order("a", { prune: "" });
    const daemon = await start();
    await daemon.reaches("copier", "a", "pending.pruning");
    await daemon.settled(500);
    expect(writes()).toHaveLength(1);
  });

  test("slow down in a fight, and the reason names the other manager", async () => {
    const { api, start, order, copyOf, configMap } = await setUp();
    await order("a", { value: "ours" });
    const daemon = await start();
    await eventually(async () => {
      if ((await copyOf("a")) === "ours") await api.patch(configMap("a-copy"), { data: { value: "theirs" } });
      return daemon
        .history("copier", "a")
        .some(({ reason }) => reason.includes("test keeps undoing our write"));
    });
    await expect.poll(() => copyOf("a")).toBe("ours");
  });

  test("stop while the object is paused, and observation goes on", async () => {
    const { api, start, order, copyOf } = await setUp();
    const a = await order("a", { value: "1" });
    const daemon = await start();
    await daemon.reaches("copier", "a", "ready");
    await api.patch(a, {
      metadata: { annotations: { "watchkeeper.dev/paused": "true" } },
      data: { value: "2" },
    });
    await daemon.reaches("copier", "a", "pending.copying");
    await daemon.settled();
    expect(await copyOf("a")).toBe("1");
    await api.patch(a, { metadata: { annotations: null } });
    await expect.poll(() => copyOf("a")).toBe("2");
  });

  test("stop at a pause even while a second watch of the object lags", async () => {
    const { api, start, order, copyOf } = await setUp();
    const a = await order("a", { value: "1" });
    const daemon = await start();
    await daemon.reaches("copier", "a", "ready");
    await daemon.settled();
    const lagging = daemon.engine.services.cache.watches.filter(
      ({ feed: { selection } }) => selection.resource.kind === "ConfigMap" && !selection.labels,
    );
    expect(lagging).not.toEqual([]);
    for (const { feed } of lagging) feed.stop();
    await api.patch(a, {
      metadata: { annotations: { "watchkeeper.dev/paused": "true" } },
      data: { value: "2" },
    });
    await expect.poll(() => JSON.stringify(daemon.actor("copier", "a").current.seen)).toContain('"2"');
    await daemon.settled();
    expect([daemon.actor("copier", "a").paused, await copyOf("a")]).toEqual([true, "1"]);
  });

  test("are recorded, and not sent, in a dry run", async () => {
    const { start, order } = await setUp();
    await order("a", { value: "1", say: "hello" });
    const before = cluster.proxy.requests.length;
    const daemon = await start({ role: "dry-run" });
    await daemon.reaches("copier", "a", "pending.copying");
    await daemon.settled();
    expect(daemon.history("copier", "a").flatMap(({ effects }) => effects)).toEqual([
      expect.objectContaining({ name: "copy", body: expect.stringContaining('"value":"1"') }),
    ]);
    expect(cluster.proxy.requests.slice(before).filter(({ method }) => method !== "GET")).toEqual([]);
  });

  test("on a Secret leave no value in history, though the server quotes it", async () => {
    const { start, order, onWrite } = await setUp();
    onWrite(({ body }) => ({ status: 422, message: `invalid: ${body}` }));
    await order("a", { secret: "" });
    const daemon = await start();
    await eventually(() => daemon.history("copier", "a").some(({ effects }) => effects.length > 0));
    expect(
      JSON.stringify([daemon.history("copier", "a"), daemon.actor("copier", "a").journal.record]),
    ).not.toContain("MARKER");
  });
});

describe("an actor", () => {
  test.for(["guard", "observe"])("whose %s throws fails alone, and recovers", async (throwIn) => {
    const { api, start, order } = await setUp();
    const bad = await order("bad", { value: "1", throwIn });
    await order("good", { value: "1" });
    const daemon = await start();
    expect((await daemon.reaches("copier", "bad", "pending.faulted")).reason).toMatch(
      /^The controller threw/,
    );
    await daemon.reaches("copier", "good", "ready");
    await api.patch(bad, { data: { throwIn: null } });
    await daemon.reaches("copier", "bad", "ready");
  });

  test("waits 30 days for a deadline, across a restart", async () => {
    const { start, order } = await setUp();
    await order("a", { value: "1", notBefore: String(Date.now() + 30 * DAY) });
    const first = await start({ state: "deadline.db" });
    const { since } = await first.reaches("copier", "a", "pending.early");
    await first.stop();
    const clock = jumpingClock();
    const second = await start({ state: "deadline.db", clock });
    await second.settled();
    clock.jump(29 * DAY);
    await second.settled();
    expect(second.actor("copier", "a").journal.record).toMatchObject({ state: "pending.early", since });
    clock.jump(DAY);
    await second.reaches("copier", "a", "ready");
  });

  test("restored in the middle of an effect observes first; in an unknown state, or with unfit memory, it starts afresh", async () => {
    const { api, namespace, start, order, configMap, writes } = await setUp();
    const store = new Store(join(cluster.plane.folder, "old.db"));
    for (const [name, state] of [
      ["a", "pending.copying"],
      ["b", "pending.renamed"],
    ]) {
      const { uid } = (await order(name, { value: "1" })).metadata;
      await api.create(configMap(`${name}-copy`, { value: "1" }));
      store.save({
        machine: "copier",
        key: uid,
        uid,
        object: { group: "", kind: "ConfigMap", namespace, name },
        state,
        since: 1,
        reason: "",
        memory: "old",
      });
    }
    store.close();
    const daemon = await start({ state: "old.db" });
    for (const name of ["a", "b"])
      expect((await daemon.reaches("copier", name, "ready")).memory).toEqual({ writes: 0 });
    expect(daemon.history("copier", "b")[0].triggers).toContainEqual({
      cause: "the chart no longer has the state pending.renamed",
    });
    expect(writes()).toEqual([]);
  });

  test("records an Event once, cut to 1,024 bytes", async () => {
    const { api, namespace, start, order } = await setUp();
    await order("a", { value: "1", say: "é".repeat(600) });
    const messages = async () =>
      (await api.list({ apiVersion: "v1", kind: "Event" }, namespace)).map(({ message }) => message);
    for (let run = 0; run < 2; run++) {
      const daemon = await start({ state: "events.db" });
      await daemon.reaches("copier", "a", "ready");
      await daemon.settled();
      await daemon.stop();
      expect(await messages()).toEqual(["é".repeat(512)]);
    }
  });
});

describe("leadership", () => {
  const obstacleOf = (daemon) => daemon.engine.workflows[0].leadership.obstacle;

  test("passes to a standby, and memory is kept only if nobody else has led", async () => {
    const { start, order } = await setUp();
    const replica = (state) => start({ role: "elected", state });
    const writesOf = async (daemon) => (
      await daemon.settled(),
      daemon.actor("copier", "a").journal.record.memory.writes
    );
    await order("a", { value: "1" });
    let a = await replica("a.db");
    expect(await writesOf(a)).toBe(1);
    await a.stop();
    a = await replica("a.db");
    expect(await writesOf(a)).toBe(1);

    const b = await replica("b.db");
    await expect.poll(() => obstacleOf(b)).toMatch(/watchkeeper-copier is held by/);
    await a.stop();
    await b.settled();
    await b.stop();
    expect(await writesOf(await replica("a.db"))).toBe(0);
  });

  test("waits, saying why, while a Lease of an overlapping scope is live", async () => {
    const { start } = await setUp();
    const limited = await start({ role: "elected" });
    await limited.settled();
    const everywhere = await start({ role: "elected", namespaces: undefined });
    await expect.poll(() => obstacleOf(everywhere)).toMatch(/whose scope overlaps ours/);
    await limited.stop();
    await expect.poll(() => obstacleOf(everywhere)).toBeUndefined();
    const late = await start({ role: "elected" });
    await expect
      .poll(() => obstacleOf(late))
      .toMatch(/kube-system\/watchkeeper-copier, whose scope overlaps/);
  });

  test("of the whole cluster leaves a namespace to whoever takes its Lease, and goes on elsewhere", async () => {
    const [theirs, ours] = [await setUp(), await setUp()];
    const daemon = await ours.start({ role: "elected", namespaces: undefined });
    const { leadership } = daemon.engine.workflows[0];
    await eventually(() => leadership.leading);
    const lease = await cluster.api.create({
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { namespace: theirs.namespace, name: "watchkeeper-copier" },
      spec: { holderIdentity: "tenant", leaseDurationSeconds: 3600 },
    });
    await eventually(() => leadership.ceded.size === 1);
    for (const { order } of [theirs, ours]) await order("a", { value: "1" });
    await expect.poll(() => ours.copyOf("a")).toBe("1");
    expect(theirs.writes()).toEqual([]);
    await cluster.api.delete(lease);
    await expect.poll(() => theirs.copyOf("a")).toBe("1");
  });

  test("does not wait for a namespace that does not exist", async () => {
    const { start, order, copyOf, namespace } = await setUp();
    await start({ role: "elected", namespaces: ["absent", namespace] });
    await order("a", { value: "1" });
    await expect.poll(() => copyOf("a")).toBe("1");
  });
});
