// A sample of each kind of fault. test/long/ has the rest.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, rehearse, sweepCrashes, TestApi } from "../../src/testing/index.ts";
import { objectsIn, VALUE } from "../machines/application/fixtures.ts";
import { watchkeeper } from "../machines/apply/fixtures.ts";
import * as groups from "../machines/nodegroup/fixtures.ts";
import { Shop } from "../machines/routemap/fixtures.ts";
import { channelIn, entriesOf, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { leaksIn, marked, MARKER, plant, SECTIONS } from "./secrets.ts";
import { DAEMON_STORIES, PLANE, STORIES } from "./stories.ts";
import { isWrite, once, replayUnder } from "./troubles.ts";

const cluster = useCluster(PLANE);

/** A state file with its write-ahead log, as bytes. */
function stateFiles(name: string) {
  const { folder } = cluster.plane;
  const files = readdirSync(folder).filter((file) => file.startsWith(name));
  expect(files).toContain(name);
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file), "latin1")]));
}

describe.concurrent("a marker planted in Secrets", () => {
  test("shows in nothing that the daemon says or keeps", async ({ expect }) => {
    const { api, plane, proxy } = cluster;
    const { login, configure, clusterWide } = await plant(api, await cluster.namespace());
    const config = join(plane.folder, "config.yaml");
    const machines = Object.values(DAEMON_STORIES).map(({ machine }) => machine.name);
    writeFileSync(config, JSON.stringify({ machines, state: "daemon.db", logLevel: "debug", ...SECTIONS }));
    const daemon = cluster.spawn(["run", "--config", config, "--listen", "127.0.0.1:0"]);
    const url = await daemon.url();
    const get = async (path: string) => (await fetch(url + path)).text();
    const actors = async () => JSON.parse(await get("/api/actors")).actors;
    const reach = (...states: string[]) =>
      expect
        .poll(async () => (await actors()).map(({ machine, state }) => `${machine} ${state}`))
        .toEqual(expect.arrayContaining(states));
    async function everything() {
      const details = (await actors()).flatMap(({ machine, key }) =>
        ["actor", "history"].map((page) => `/api/${page}?${new URLSearchParams({ machine, key })}`),
      );
      const paths = ["/metrics", "/readyz", "/api/fleet", "/api/actors", ...details];
      return {
        ...Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await get(path)]))),
        ...stateFiles("daemon.db"),
        log: daemon.log(),
        "writes, Events included": proxy.writes.map(({ body }) => body).join("\n"),
      };
    }

    await reach(
      "nodegroup ready.published",
      "application ready.componentsReady",
      "routemap ready.allVersions",
      "subscription pending.awaitingSubscriber",
    );
    await expect.poll(async () => (await api.get(login)).metadata.ownerReferences).toHaveLength(1);
    expect(leaksIn(await everything())).toEqual([]);
    for (const broken of [`proxy: ["${MARKER}`, `defaultCRI: ${MARKER}`]) {
      await configure(broken);
      await reach("nodegroup pending.badGlobals");
      expect(leaksIn(await everything())).toEqual([]);
      await configure("defaultCRI: Docker");
      await reach("nodegroup ready.published");
    }
    await api.delete(login);
    await eventually(async () => !(await api.get(login)));
    expect(leaksIn(await everything())).toEqual([]);
    await daemon.kill();
    for (const object of clusterWide) await api.delete(object);
  });

  test("shows in nothing that apply, diff or delete says or keeps", async ({ expect }) => {
    const { plane } = cluster;
    const namespace = await cluster.namespace();
    const good = marked(namespace, "good");
    const bad = [
      { ...marked(namespace, "not-base64"), data: { key: `${MARKER}!` } },
      {
        ...marked(namespace, "not-json", { ".dockerconfigjson": MARKER }),
        type: "kubernetes.io/dockerconfigjson",
      },
      { ...marked(namespace, "misspelt"), stringdata: { key: MARKER } },
      { ...good, type: "example.com/immutable" },
    ];
    const said = {};
    async function run(args: string[], input: object[] | undefined, exitCode: number) {
      const { code, stdout, stderr } = await watchkeeper(
        plane,
        [...args, "--state", join(plane.folder, "apply.db")],
        input,
      );
      said[`${Object.keys(said).length} ${args.join(" ")}`] = stdout + stderr;
      expect(code, stdout + stderr).toBe(exitCode);
    }
    const unparsable = join(plane.folder, "secret.yaml");
    writeFileSync(unparsable, `apiVersion: v1\nkind: Secret\nstringData:\n  password: "${MARKER}\n`);
    await run(["apply", "-f", unparsable], undefined, 2);
    await run(["apply"], [{ ...good, stringData: { key: [MARKER] } }], 2);
    await run(["apply", "-o", "json"], [good], 0);
    await run(["diff"], [marked(namespace, "good", { password: `${MARKER}2` }), marked(namespace, "new")], 1);
    await run(["apply"], bad, 1);
    await run(["apply", "--server-side"], bad, 1);
    await run(["delete"], [good], 0);
    expect(leaksIn({ ...said, ...stateFiles("apply.db") })).toEqual([]);
  });
});

describe("in a fight over one field, the reason names the other manager", () => {
  /** Undoes the machine's write each time that it sees it. */
  async function fight({ machine, sections }, namespace, isTheirs, undo) {
    const options = { role: "leader", sections, namespaces: namespace && [namespace] };
    const { engine } = await cluster.run([machine], options);
    const reasons = new Set();
    engine.listeners.add((_, { reason }) => reasons.add(reason));
    await eventually(async () => {
      if (await isTheirs()) await undo();
      expect([...reasons].join("\n")).toContain("test keeps undoing our write");
      return true;
    });
    await eventually(isTheirs);
  }

  test("a channel's entry", async () => {
    const [{ api }, namespace] = [cluster, await cluster.namespace()];
    const channel = await api.create(channelIn(namespace));
    await api.create(subscriptionIn(namespace, "one"));
    const listed = async () => (await entriesOf(api, channel)).length === 1;
    await fight(STORIES.subscriptions, namespace, listed, () =>
      api.patch(channel, { spec: { subscribers: [] } }),
    );
  });

  test("a route's weights", async () => {
    const [{ api }, namespace] = [cluster, await cluster.namespace()];
    const shop = new Shop(api, namespace);
    await STORIES.routemaps.steps({ api, namespace }).create();
    const even = async () => (await api.get(shop.route()))?.spec.weights[0] === 50;
    await fight(STORIES.routemaps, namespace, even, () =>
      api.patch(shop.route(), { spec: { weights: [1] } }),
    );
  });

  test.for(["Application", "member"])("the health annotation of the %s", async (which) => {
    const [{ api }, namespace] = [cluster, await cluster.namespace()];
    const make = objectsIn(namespace);
    const member = await api.create(make.configMap("settings", { in: "shop" }));
    const application = await api.create(make.application("shop", ["/ConfigMap"]));
    const target = which === "member" ? member : application;
    const normal = async () => (await api.get(target)).metadata.annotations?.[VALUE] === "Normal";
    await fight(STORIES.applications, namespace, normal, () =>
      api.patch(target, { metadata: { annotations: { [VALUE]: "Problem" } } }),
    );
  });

  test("a NodeGroup's entry", async () => {
    const { api } = cluster;
    const group = await api.create(groups.staticGroup("metal"));
    const published = async () => (await groups.viewOf(api).entry("metal")) !== undefined;
    await fight(STORIES.nodeGroups, undefined, published, () =>
      api.patch(groups.output(), { data: groups.output().data }),
    );
    await api.delete(group);
  });
});

describe.concurrent("against a run without faults", () => {
  beforeAll(() => cluster.api.create(groups.provider()));

  test.for(["subscriptions", "routemaps", "applications", "nodeGroups", "apply"])(
    "%s: neither a crash nor failing writes change the result",
    { timeout: 300_000 },
    async (name, { expect }) => {
      const rehearsal = await rehearse(cluster.plane, STORIES[name]);
      const crash = { after: 3, stateFile: "lost" };
      expect(await rehearsal.replay({ crash })).toEqual({ crashed: true, differences: [] });
      expect(
        await replayUnder(
          cluster.plane,
          rehearsal,
          once(
            name === "apply" ? [{ status: 409 }] : [{ status: 409 }, "loseReply", { status: 503 }],
            isWrite,
          ),
        ),
      ).toEqual([]);
    },
  );

  test("the sweep finds the one crash that a careless program does not survive", async ({ expect }) => {
    const story = {
      kinds: [{ apiVersion: "v1", kind: "ConfigMap" }],
      steps: ({ namespace, run }) => ({
        // Its end state is always right, but run twice it replaces the object.
        create: () =>
          run(async (client) => {
            const [api, object] = [new TestApi(client), groups.configMap("once", {}, namespace)];
            if (await api.get(object)) await api.delete(object);
            await api.create(object);
          }),
      }),
    };
    expect(await sweepCrashes(cluster.plane, story)).toEqual({
      writes: 1,
      crashes: 2,
      failures: [
        {
          crash: { after: 1, stateFile: "lost" },
          differences: ["+ deleted configmaps/once", "+ created configmaps/once"],
        },
      ],
    });
  });
});
