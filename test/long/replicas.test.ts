import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startFaultProxy } from "../../src/testing/index.ts";
import { PLANE } from "../faults/stories.ts";
import { Shop } from "../machines/routemap/fixtures.ts";
import { channelIn, entriesOf, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster(PLANE);
const ROUNDS = 3;

/** A process with a proxy of its own, which shows what it writes. */
async function replica(name: string, namespace: string) {
  const proxy = await startFaultProxy(cluster.plane);
  onTestFinished(() => proxy.stop());
  const state = join(cluster.plane.folder, `${namespace}-${name}.db`);
  const flags = [
    "--machines",
    "routemap,subscription",
    "-n",
    namespace,
    "--state",
    state,
    "--listen",
    "127.0.0.1:0",
  ];
  const daemon = cluster.spawn(["run", ...flags], { KUBECONFIG: proxy.kubeconfig });
  const url = await daemon.url();
  const get = (path: string) => fetch(url + path);
  await eventually(async () => (await get("/readyz")).ok);
  const leases = async () =>
    (await (await get("/metrics")).text()).match(/^watchkeeper_leader.* 1$/gm)?.length ?? 0;
  return {
    ...daemon,
    proxy,
    get,
    leases,
    leads: () => eventually(async () => (await leases()) === 2, 60_000),
  };
}

/** A leader, a standby, and a route at 50/50. */
async function pair() {
  const namespace = await cluster.namespace();
  const a = await replica("a", namespace);
  const shop = await new Shop(cluster.api, namespace).open();
  await a.leads();
  const weigh = (weight: number) => shop.annotateWeight(shop.deployment("v1"), String(weight));
  return { namespace, shop, weigh, a, b: await replica("b", namespace) };
}

test.for(["SIGTERM", "SIGKILL"] as const)(
  "after %s the standby takes over, and wrote nothing before",
  { timeout: 300_000 },
  async (signal) => {
    const { namespace, shop, weigh, a, b } = await pair();
    let [leader, standby] = [a, b];
    const seconds = [];
    for (let round = 1; round <= ROUNDS; round++) {
      expect(standby.proxy.writes).toEqual([]);
      const began = performance.now();
      await leader.kill(signal);
      await weigh(round);
      await shop.routes([50, round]);
      seconds.push(((performance.now() - began) / 1000).toFixed(2));
      await standby.leads();
      [leader, standby] = [standby, await replica(round % 2 ? "a" : "b", namespace)];
    }
    console.log(`${signal}: from the signal to the new leader's route, ${seconds.join(", ")} s`);
  },
);

test("a frozen leader that wakes with work waiting starts no write", async () => {
  const { shop, weigh, a, b } = await pair();
  // Its write is refused, so it is frozen with a retry due.
  const lift = a.proxy.intercept(({ path, isWrite }) =>
    isWrite && path.includes("virtualservices") ? { status: 500 } : undefined,
  );
  await weigh(1);
  await shop.reports("pending.applyFailed");
  a.child.kill("SIGSTOP");
  await b.leads();
  await weigh(2);
  await shop.routes([50, 2]);
  lift();
  // It is not even told of the new leader, so only its own clock can stop it.
  const resume = a.proxy.stallWatches();
  const before = a.proxy.writes.length;
  a.child.kill("SIGCONT");
  expect(await a.leases()).toBe(0);
  await sleep(3000);
  resume();
  await weigh(3);
  await shop.routes([50, 3]);
  await sleep(1000);
  expect(a.proxy.writes.slice(before)).toEqual([]);
  expect(await b.leases()).toBe(2);
});

test.for(["restarted", "frozen"])("a leader that was %s and leads again revives nothing", async (how) => {
  const { api } = cluster;
  const { namespace, shop, a, b } = await pair();
  const channel = await api.create(channelIn(namespace));
  const uris = async () => (await entriesOf(api, channel)).map(({ subscriberUri }) => subscriberUri);
  const [kept, gone] = await Promise.all(
    ["kept", "gone"].map((name) => api.create(subscriptionIn(namespace, name))),
  );
  await expect.poll(uris).toHaveLength(2);
  if (how === "frozen") a.child.kill("SIGSTOP");
  else await a.kill("SIGTERM");
  await b.leads();

  // Each object changes and then becomes unusable, so that A's last good value is not the cluster's.
  await api.delete(gone);
  await api.patch(kept, { spec: { subscriber: { uri: "http://new.example.com" } } });
  await shop.edit({
    versions: [7, 3].map((weight, i) => ({ weight, resources: [{ gvrShort: "deploy", name: `v${i}` }] })),
  });
  await expect.poll(uris).toEqual(["http://new.example.com"]);
  await shop.routes([7, 3]);
  await api.patch(kept, {
    spec: { subscriber: { ref: { apiVersion: "v1", kind: "Service", name: "none" } } },
  });
  await shop.edit("versions: [");
  await shop.reports("pending.invalidSpec");

  await b.kill("SIGTERM");
  if (how === "frozen") a.child.kill("SIGCONT");
  const back = how === "frozen" ? a : await replica("a", namespace);
  const before = how === "frozen" ? a.proxy.writes.length : 0;
  await back.leads();
  await sleep(3000);
  expect(back.proxy.writes.slice(before).filter(({ path }) => /virtualservices|channels/.test(path))).toEqual(
    [],
  );
  expect(await uris()).toEqual(["http://new.example.com"]);
  await shop.routes([7, 3]);
});

test("instances that are split by namespace both lead, and neither reads or writes the other's", async () => {
  const namespaces = [await cluster.namespace(), await cluster.namespace()];
  const instances = await Promise.all(namespaces.map((namespace) => replica("only", namespace)));
  for (const namespace of namespaces) {
    await new Shop(cluster.api, namespace).open();
    const channel = await cluster.api.create(channelIn(namespace));
    await cluster.api.create(subscriptionIn(namespace, "one"));
    await expect.poll(() => entriesOf(cluster.api, channel)).toHaveLength(1);
  }
  for (const [i, { proxy, get }] of instances.entries()) {
    const inside =
      (namespace: string) =>
      ({ path }) =>
        path.includes(`/namespaces/${namespace}/`);
    expect(proxy.writes.length).toBeGreaterThan(0);
    expect(proxy.writes).toEqual(proxy.writes.filter(inside(namespaces[i])));
    expect(proxy.requests.filter(inside(namespaces[1 - i]))).toEqual([]);
    const { actors } = await (await get("/api/actors")).json();
    expect(new Set(actors.map(({ namespace }) => namespace))).toEqual(new Set([namespaces[i]]));
  }
});
