import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import {
  conditionsOf,
  controller,
  external,
  managed,
  own,
  readyCondition,
  statechart,
  type Machine,
  type Managed,
} from "watchkeeper";
import { EmbeddedCluster, type EmbeddedDaemonOptions } from "watchkeeper/testing";
import greeting from "../../../examples/operator/greeting.ts";

const GREETING = { apiVersion: "examples.watchkeeper.dev/v1", kind: "Greeting" };
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const [world, page] = [GREETING, CONFIG_MAP].map((kind) => ({ ...kind, name: "world" }));

async function setUp(machine: Machine = greeting, options?: EmbeddedDaemonOptions) {
  const cluster = new EmbeddedCluster({ garbageCollector: true });
  onTestFinished(() => cluster.stop());
  const { api } = cluster;
  await api.install("examples/operator/crd.yaml", "examples/operator/world.yaml");
  const daemon = cluster.start([machine], options);
  /** The Ready condition, once a change has had its effect. */
  const after = async (change?: Promise<unknown>) => {
    await change;
    await cluster.settle();
    return conditionsOf((await api.get(world))?.status).find(({ type }) => type === "Ready");
  };
  return { cluster, api, daemon, after };
}

describe("an operator", () => {
  test("creates, updates and repairs its child, which goes with its owner", async () => {
    const { api, after, cluster } = await setUp();
    expect(await after()).toMatchObject({ status: "True", observedGeneration: 1 });
    expect(cluster.network.writes).toHaveLength(2);
    expect(await after(api.patch(world, { spec: { to: "you" } }))).toMatchObject({
      status: "True",
      observedGeneration: 2,
    });
    await after(api.patch(page, { data: { text: "Bye", theirs: "kept" } }));
    expect((await api.get(page))?.data).toEqual({ text: "Hi, you!", theirs: "kept" });
    await after(api.delete(page));
    expect((await api.get(page))?.data).toEqual({ text: "Hi, you!" });
    await after(api.delete(world));
    expect(await api.get(page)).toBeUndefined();
  });

  test("reports an invalid spec, and leaves the child and others' conditions as they are", async () => {
    const { api, after } = await setUp();
    await after(api.patchStatus(world, { conditions: [{ type: "Audited", status: "True" }] }));
    expect(await after(api.patch(world, { spec: { to: 7 } }))).toMatchObject({
      status: "False",
      reason: "Invalid",
      message: "spec.to: Invalid input: expected string, received number",
    });
    expect((await api.get(page))?.data).toEqual({ text: "Hi, world!" });
    expect(conditionsOf((await api.get(world))?.status).map(({ type }) => type)).toEqual([
      "Audited",
      "Ready",
    ]);
  });

  test("never takes over an object that is someone else's", async () => {
    const { api, after } = await setUp();
    const theirs = await api.create({ ...CONFIG_MAP, metadata: { name: "world" }, data: { text: "mine" } });
    expect((await after())?.message).toBe("ConfigMap default/world exists, and is not this Greeting's.");
    expect(await api.get(page)).toEqual(theirs);
    expect((await after(api.delete(page)))?.status).toBe("True");
  });

  test("tells a failing write in its condition, whose time moves only with its status", async () => {
    const { after, cluster, api } = await setUp();
    const lift = cluster.network.intercept(({ isWrite, path }) =>
      isWrite && path.includes("configmaps") ? { status: 403, message: "over quota" } : undefined,
    );
    const failing = await after();
    expect(failing?.message).toContain("writePage failed: over quota");
    expect((await after(api.patch(world, { spec: { to: "" } })))?.lastTransitionTime).toBe(
      failing?.lastTransitionTime,
    );
    lift();
    expect((await after(api.patch(world, { spec: { to: "x" } })))?.lastTransitionTime).not.toBe(
      failing?.lastTransitionTime,
    );
  });

  const owning = (children: (to: string) => Parameters<typeof own>[3]) =>
    controller({
      ...greeting,
      observe: (self, cluster) => ({
        observation: { self, page: own(cluster, self, CONFIG_MAP, children(self.spec!.to)) },
      }),
    });

  test("deletes children, and drops fields, that it no longer wants, even after a restart", async () => {
    const machine = owning((to) => [
      { metadata: { name: to } },
      { metadata: { name: "both" }, data: to === "world" ? { a: "1", b: "2" } : { a: "1" } },
    ]);
    const { api, after, cluster, daemon } = await setUp(machine);
    await after();
    await daemon.stop();
    await api.patch(world, { spec: { to: "you" } });
    cluster.start([machine]);
    await after();
    expect((await api.list(CONFIG_MAP)).map(({ metadata, data }) => [metadata.name, data])).toEqual([
      ["both", { a: "1" }],
      ["you", undefined],
    ]);
  });

  test.each([
    [[{ metadata: { name: "a", namespace: "kube-system" } }], "outside its namespace"],
    [[{ metadata: { name: "a" } }, { metadata: { name: "a" } }], "the same name"],
  ])("refuses the children %j", async (children, message) => {
    const { after, daemon, api } = await setUp(owning(() => children));
    await after();
    expect(daemon.actor("greeting", "world")?.reason).toContain(message);
    expect(await api.list(CONFIG_MAP)).toEqual([]);
  });
});

describe("an external effect", () => {
  function calling(perform: (input: string, signal: AbortSignal) => Promise<unknown>) {
    const spec = z.object({ to: z.string() });
    const call = external("provider", perform);
    return controller({
      name: "caller",
      manages: managed(GREETING, spec),
      memory: { schema: z.unknown(), initial: "" },
      observe(self, { outcomes }, memory) {
        const said =
          outcomes.find((outcome) => outcome.name === "call" && outcome.result === "done")?.value ?? memory;
        return { observation: { self, said }, memory: said };
      },
      chart: statechart<{ self: Managed<typeof spec>; said: unknown }>()
        .setup({
          guards: { said: ({ said }) => said === "ok" },
          effects: { call: ({ self }) => call(self.spec!.to) },
        })
        .createMachine({
          id: "caller",
          states: {
            pending: {
              states: {
                deciding: { always: [{ guard: "said", target: "#ready" }, { target: "calling" }] },
                calling: { invoke: { src: "call" } },
              },
            },
            ready: {},
            finalizing: {},
            deleted: {},
          },
        }),
      status: readyCondition,
    });
  }

  test("is retried until it succeeds, with each attempt in history and its input nowhere", async () => {
    let calls = 0;
    const { cluster, api, daemon } = await setUp(
      calling(async () => (++calls < 4 ? Promise.reject(new Error("busy")) : "ok")),
    );
    await api.patch(world, { spec: { to: "MARKER" } });
    await cluster.settle(60_000);
    const history = daemon.history("caller", "world");
    const attempts = history.flatMap(({ effects }) => effects).filter(({ type }) => type === "external");
    expect(attempts.map(({ message }) => message)).toEqual(["busy", "busy", "busy", undefined]);
    expect([calls, history.at(-1)?.to]).toEqual([4, "ready"]);
    expect(JSON.stringify(history)).not.toContain("MARKER");
  });

  test("that hangs is aborted after 30 s, and tried again", async () => {
    const signals: AbortSignal[] = [];
    const { cluster, daemon } = await setUp(
      calling((_, signal) => (signals.push(signal) > 1 ? Promise.resolve("ok") : new Promise(() => {}))),
    );
    await cluster.clock.advance(29_000);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
    await cluster.clock.advance(2000);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
    expect(daemon.actor("caller", "world")?.state).toBe("ready");
  });

  test.each(["dry-run", "follower", "paused"] as const)("does not run when %s", async (mode) => {
    let calls = 0;
    const { after, api, daemon } = await setUp(
      calling(async () => calls++),
      { role: mode === "paused" ? "leader" : mode },
    );
    await after(
      api.patch(world, {
        metadata: { annotations: { "watchkeeper.dev/paused": String(mode === "paused") } },
      }),
    );
    expect([calls, daemon.actor("caller", "world")?.state]).toEqual([0, "pending.calling"]);
  });
});
