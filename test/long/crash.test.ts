import { beforeAll, test } from "vitest";
import { sweepCrashes } from "../../src/testing/index.ts";
import { PLANE, STORIES } from "../faults/stories.ts";
import { provider } from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster(PLANE);
beforeAll(() => cluster.api.create(provider()));

test.concurrent.for(Object.entries(STORIES))(
  "%s: a crash at any write or step changes nothing",
  { timeout: 1_800_000 },
  async ([name, story], { expect }) => {
    const { writes, crashes, failures } = await sweepCrashes(cluster.plane, story);
    console.log(`${name}: ${writes} writes, ${crashes} crashes, ${failures.length} that differ`);
    expect(failures).toEqual([]);
    expect(crashes).toBeGreaterThan(writes);
  },
);
