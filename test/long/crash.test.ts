import { beforeAll, test } from "vitest";
import { sweepCrashes } from "../../src/testing/index.ts";
import { PLANE, STORIES } from "../faults/stories.ts";
import { provider } from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster(PLANE);
beforeAll(() => cluster.api.create(provider()));

/** Only the state file knows which kinds hold owner references, once the Application no longer lists them. */
function isKnownLeftover({ crash, differences: [step, ...lines] }) {
  const onlyOwners = lines.every((line) => line.startsWith("+ ConfigMap/kept.metadata.ownerReferences"));
  return crash.stateFile === "lost" && step === 'after "unlist the kind"' && onlyOwners;
}

test.concurrent.for(Object.entries(STORIES))(
  "%s: a crash at any write or step changes nothing",
  { timeout: 1_800_000 },
  async ([name, story], { expect }) => {
    const { writes, crashes, failures } = await sweepCrashes(cluster.plane, story);
    console.log(`${name}: ${writes} writes, ${crashes} crashes, ${failures.length} that differ`);
    expect(failures.filter((failure) => !isKnownLeftover(failure))).toEqual([]);
    // It also shows that the file really is lost.
    expect(failures.some(isKnownLeftover)).toBe(name === "applications");
    expect(crashes).toBeGreaterThan(writes);
  },
);
