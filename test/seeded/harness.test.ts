// The harness is worth as much as the mistakes that it catches. Each machine here is the example with one mistake.
import { expect, test } from "vitest";
import { EmbeddedCluster, runSeeded, type Scenario } from "watchkeeper/testing";
import greeting from "../../examples/operator/greeting.ts";
import { GREETING_FILES, page, world } from "../faults/greeting.ts";

async function runAll(observe: typeof greeting.observe, rest: Partial<Scenario> = {}) {
  const scenario: Scenario = {
    machines: [
      { ...greeting, observe, memory: { schema: { parse: (stored) => stored }, initial: undefined } },
    ],
    install: GREETING_FILES,
    edits: {
      "greet another": ({ api, pick }) => api.patch(world, { spec: { to: pick(["Ada", "Bo", "Cy"]) } }),
      "delete the page": ({ api }) => api.delete(page),
    },
    ...rest,
  };
  for (const seed of [1, 2, 3, 4, 5]) await runSeeded(scenario, seed);
}

test("a sound machine passes", async () => {
  await expect(runAll(greeting.observe)).resolves.toBeUndefined();
});

test("a machine that trusts what it saw first is caught, with the seed and its moves", async () => {
  const stubborn = (self, cluster, first) => ({
    ...greeting.observe({ ...self, spec: first ?? self.spec }, cluster, undefined),
    memory: first ?? self.spec,
  });
  await expect(runAll(stubborn)).rejects.toThrow(/Seed \d fails.*ConfigMap.*Its moves:.*greet another/s);
});

test("a machine that never stops writing is caught", async () => {
  const restless = (self, cluster, memory) => {
    const tick = Math.floor(cluster.now / 20_000);
    cluster.passed((tick + 1) * 20_000);
    return greeting.observe({ ...self, spec: { to: String(tick) } }, cluster, memory);
  };
  await expect(runAll(restless)).rejects.toThrow(/The writes do not end/);
});

test("a machine that throws is caught, even if it recovers", async () => {
  let calls = 0;
  const clumsy = (self, cluster, memory) => {
    if (++calls === 2) throw new Error("slipped");
    return greeting.observe(self, cluster, memory);
  };
  await expect(runAll(clumsy)).rejects.toThrow(/controller threw.*slipped/);
});

test("a broken invariant is caught", async () => {
  const invariant = (_, after) => expect(after?.kind).not.toBe("ConfigMap");
  await expect(runAll(greeting.observe, { invariant })).rejects.toThrow(/At \d.*ConfigMap/);
});

test("a daemon that is killed while it stops does not hang the run", async () => {
  const cluster = new EmbeddedCluster();
  const daemon = cluster.start([greeting]);
  await cluster.advance(1000);
  // Its one write as it stops gives up the Lease.
  let killed = false;
  cluster.network.intercept(({ method }) => {
    if (method === "GET") return undefined;
    daemon.kill();
    killed = true;
    return "reset";
  });
  await daemon.stop();
  expect(killed).toBe(true);
});
