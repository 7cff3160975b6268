// In virtual time, because a watch's deadline is minutes away. test/cli/run.test.ts shows it on a real connection.
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster } from "../../src/testing/index.ts";
import { outcomeOf } from "../../src/testing/seeded/outcome.ts";
import { SCENARIOS } from "../seeded/scenarios.ts";

/** The longest deadline, and a moment to catch up. */
const NOTICED_MS = 620_000;

/** The cluster soon after an edit, and once every watch has reached its deadline. */
async function outcomes(name: string, edit: string, silent: boolean) {
  const { machines, install, sections, setUp, edits, comparable } = SCENARIOS[name]();
  const cluster = new EmbeddedCluster();
  onTestFinished(() => cluster.stop());
  const { api, network } = cluster;
  const player = { api, pick: (items) => items[0], toggle: (object) => api.create(object) };
  await api.install(...install);
  await setUp(player);
  cluster.start(machines, { sections });
  await cluster.settle();
  // They are never resumed, and never closed.
  if (silent) network.stallWatches();
  await edits[edit](player);
  await cluster.advance(60_000);
  const soon = outcomeOf(cluster, comparable);
  await cluster.advance(NOTICED_MS - 60_000);
  return { soon, late: outcomeOf(cluster, comparable) };
}

test.for([
  ["subscription", "change a subscriber"],
  ["routemap", "change a weight"],
  ["application", "change health"],
  ["nodegroup", "change a setting"],
])("%s: a change behind watches that have gone silent is late, not lost", async ([name, edit]) => {
  const [sound, silent] = [await outcomes(name, edit, false), await outcomes(name, edit, true)];
  expect(silent.soon).not.toEqual(sound.soon);
  expect(silent.late).toEqual(sound.late);
});
