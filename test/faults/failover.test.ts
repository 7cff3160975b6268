// The bounds hold in virtual time. test/long/replicas.test.ts measures real processes.
import { expect, onTestFinished, test } from "vitest";
import greeting from "../../examples/operator/greeting.ts";
import { EmbeddedCluster } from "../../src/testing/index.ts";
import { GREETING_FILES, page, world } from "./greeting.ts";

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

test.for([
  ["stop", 3000],
  ["kill", 20_000],
] as const)("after the leader's %s, a standby has written within %i ms", async ([end, boundMs]) => {
  for (const seed of SEEDS) {
    const cluster = new EmbeddedCluster({ seed });
    onTestFinished(() => cluster.stop());
    await cluster.api.install(...GREETING_FILES);
    const leader = cluster.start([greeting]);
    await cluster.settle();
    cluster.start([greeting]);
    // Each seed ends the leader at another point between two renewals.
    await cluster.advance(5000 + seed * 250);
    const deadline = cluster.clock.now() + boundMs;
    await leader[end]();
    await cluster.api.patch(world, { spec: { to: "Ada" } });
    await cluster.advance(deadline - cluster.clock.now());
    expect((await cluster.api.get(page)).data, `seed ${seed}`).toEqual({ text: "Hi, Ada!" });
  }
});
