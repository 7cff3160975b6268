// `apply` is no daemon, so its seeded run is a series of commands that meet faults, and then one that meets none.
import assert from "node:assert/strict";
import { apply } from "watchkeeper/apply";
import { Client } from "watchkeeper/kube";
import { EmbeddedCluster, type Fault } from "watchkeeper/testing";
import { packageFile } from "../../src/package.ts";
import { messageOf } from "../../src/json/narrow.ts";
import { seededRandom } from "../../src/testing/random.ts";

const KIND = { apiVersion: "examples.watchkeeper.dev/v1", kind: "Greeting" };
const NAMES = ["a", "b", "c", "d", "e", "f"];
const FAULTS: Fault[] = ["reset", "loseReply", ...[403, 409, 429, 500].map((status) => ({ status }))];

async function clusterFor(seed: number) {
  const cluster = new EmbeddedCluster({ seed, latencyMs: 20 });
  await cluster.api.install(packageFile("examples/operator/crd.yaml"));
  await cluster.api.create({ ...KIND, metadata: { name: "bystander" }, spec: { to: "nobody" } });
  // The embedded server has no OpenAPI. An empty document asks for JSON merge patches, as a custom kind's does.
  cluster.network.intercept(({ path }) =>
    path.startsWith("/openapi") ? { status: 200, body: "{}" } : undefined,
  );
  return cluster;
}

async function run({ network, clock }: EmbeddedCluster, objects: object[], options: object) {
  let ended = false;
  // The embedded server validates no fields, and refuses to be asked to.
  const send = (request) =>
    network.send({ ...request, path: request.path.replace(/fieldValidation=\w+&?/, "") });
  const common = {
    client: new Client({ server: network.server, send, close() {} }),
    clock,
    namespace: "default",
    applySet: "set",
    prune: true,
  };
  const { results } = apply(objects, { ...common, ...options });
  const report = results.catch(messageOf).finally(() => (ended = true));
  while (!ended) await clock.advance(100);
  return report;
}

async function contentsOf({ api }: EmbeddedCluster) {
  return (await api.list(KIND, "default")).map(({ metadata: { name, labels }, spec }) => ({
    name,
    labels,
    spec,
  }));
}

/** Throws unless the last input ends as on a fresh cluster, and no run deletes what its own input has. */
export async function runApply(seed: number, rounds = 6) {
  const random = seededRandom(-seed - 1);
  const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)];
  const [cluster, serverSide] = [await clusterFor(seed), seed % 2 === 0];
  const { api, clock, network } = cluster;
  let objects = [];
  for (let round = 0; round < rounds; round++) {
    const names = NAMES.filter((name) => name === "a" || random() < 0.6);
    objects = names.map((name) => ({
      ...KIND,
      metadata: { name, labels: pick([undefined, { tier: "x" }, { tier: "y", extra: "z" }]) },
      spec: { to: pick(["Ada", "Bo"]) },
    }));
    // After `lifetime` requests, the command has lost its network for good.
    let lifetime = pick([4, 8, 12, Infinity, Infinity]);
    const [rate, interrupt, sent] = [pick([0, 0.1, 0.4]), new AbortController(), network.writes.length];
    const lift = network.intercept(() =>
      lifetime-- <= 0 ? "reset" : random() < rate ? pick(FAULTS) : undefined,
    );
    const cancel = clock.after(pick([100, 200, 1000, 1e6]), () => interrupt.abort());
    await run(cluster, objects, { serverSide, signal: interrupt.signal });
    for (const end of [lift, cancel]) end();
    for (const { method, path } of network.writes.slice(sent))
      assert(method !== "DELETE" || !names.includes(path.split("/").at(-1)), `Seed ${seed} deletes ${path}.`);
    const victim = { ...KIND, name: pick(NAMES) };
    if (random() < 0.3 && (await api.get(victim))) await api.delete(victim);
  }

  const fresh = await clusterFor(seed);
  for (const one of [cluster, fresh]) {
    const results = await run(one, objects, { serverSide });
    const succeeded =
      Array.isArray(results) && results.every(({ outcome }) => !/failed|skipped|timed/.test(outcome));
    assert(succeeded, `Seed ${seed} fails: ${JSON.stringify(results)}`);
  }
  assert.deepEqual({ seed, end: await contentsOf(cluster) }, { seed, end: await contentsOf(fresh) });
  // Every run claims the set's parent. That is all that one more may change.
  const before = await api.list(KIND, "default");
  await run(cluster, objects, { serverSide });
  assert.deepEqual({ seed, end: await api.list(KIND, "default") }, { seed, end: before });
  assert.deepEqual([...cluster.server.refused], []);
  return network.requests.map(({ method, path, status }) => `${method} ${path} ${status}`);
}
