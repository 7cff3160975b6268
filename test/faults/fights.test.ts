import { describe, expect, onTestFinished, test } from "vitest";
import greeting from "../../examples/operator/greeting.ts";
import { EmbeddedCluster, eventually } from "../../src/testing/index.ts";
import { objectsIn, VALUE } from "../machines/application/fixtures.ts";
import * as groups from "../machines/nodegroup/fixtures.ts";
import { Shop } from "../machines/routemap/fixtures.ts";
import { channelIn, entriesOf, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { GREETING_FILES, page } from "./greeting.ts";
import { PLANE, STORIES } from "./stories.ts";

const cluster = useCluster(PLANE);

test("a write that is undone at once, for ten virtual minutes, ends up repeated at the longest backoff", async () => {
  const embedded = new EmbeddedCluster();
  onTestFinished(() => embedded.stop());
  await embedded.api.install(...GREETING_FILES);
  embedded.start([greeting]);
  await embedded.settle();
  async function writesIn(seconds: number) {
    const before = embedded.network.writes.length;
    for (let second = 0; second < seconds; second++) {
      await embedded.api.patch(page, { data: { text: "theirs" } });
      await embedded.advance(1000);
    }
    return embedded.network.writes.slice(before).filter(({ path }) => path.includes("/configmaps/")).length;
  }
  await writesIn(300);
  const late = await writesIn(300);
  // One every 15 to 30 s.
  expect(late).toBeGreaterThanOrEqual(9);
  expect(late).toBeLessThanOrEqual(20);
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
