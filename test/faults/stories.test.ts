// A sample of the crashes and network faults. test/long/ has the rest.
import { beforeAll, describe, test } from "vitest";
import { rehearse } from "../../src/testing/index.ts";
import * as groups from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { PLANE, STORIES } from "./stories.ts";
import { isWrite, once, replayUnder } from "./troubles.ts";

const cluster = useCluster(PLANE);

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
});
