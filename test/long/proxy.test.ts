import { beforeAll, expect, test } from "vitest";
import { rehearse, type Rehearsal } from "../../src/testing/index.ts";
import { PLANE, STORIES } from "../faults/stories.ts";
import { FOR_DAEMONS, lagging, PASSING, replayUnder } from "../faults/troubles.ts";
import { provider } from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster(PLANE);
const rehearsals = new Map<string, Rehearsal>();

beforeAll(async () => {
  await cluster.api.create(provider());
  await Promise.all(
    Object.entries(STORIES).map(async ([name, story]) =>
      rehearsals.set(name, await rehearse(cluster.plane, story)),
    ),
  );
});

test.concurrent.for(Object.entries(STORIES))(
  "%s: no fault of the network changes the result",
  { timeout: 900_000 },
  async ([name, story], { expect }) => {
    // One kind lags behind the others, so the machine sees changes out of order.
    const lags = story.kinds.map(({ kind }) => [`lagging ${kind}s`, lagging(`/${kind.toLowerCase()}`)]);
    const troubles = { ...PASSING, ...(story.machine && { ...FOR_DAEMONS, ...Object.fromEntries(lags) }) };
    const waiting = Object.entries(troubles).values();
    async function work() {
      for (const [trouble, mischief] of waiting) {
        const found = await replayUnder(cluster.plane, rehearsals.get(name), mischief);
        expect.soft(found, trouble).toEqual([]);
      }
    }
    await Promise.all(Array.from({ length: story.clusterWide ? 1 : 3 }, work));
  },
);

test("every daemon workflow carries on when the API server is killed in the middle of a change", async () => {
  const names = Object.keys(STORIES).filter((name) => STORIES[name].machine);
  let waiting = names.length;
  let allChanged;
  const killing = new Promise((resolve) => (allChanged = resolve));
  const restarted = killing.then(() => cluster.plane.restartApiServer());
  const results = names.map((name) => {
    const rehearsal = rehearsals.get(name);
    return replayUnder(cluster.plane, rehearsal, (proxy) => async (step, stepName) => {
      if (stepName !== rehearsal.steps.at(-2)) return step();
      // The daemon's first write of this step is on its way when the server dies.
      const lift = proxy.intercept(({ isWrite }) => (isWrite ? killing.then(() => undefined) : undefined));
      await step();
      if (--waiting === 0) allChanged();
      await restarted;
      lift();
    });
  });
  expect(await Promise.all(results)).toEqual(names.map(() => []));
}, 400_000);
