import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { discover } from "../../src/kube/discovery.ts";
import { listAndWatch } from "../../src/kube/watch.ts";
import { eventually } from "../../src/testing/index.ts";
import { systemClock } from "../../src/time/clock.ts";
import { clear, output, OWN_CRDS } from "../machines/nodegroup/fixtures.ts";
import { storm } from "../machines/nodegroup/storm.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ install: [OWN_CRDS] });
const lease = {
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  namespace: "kube-system",
  name: "watchkeeper-nodegroup",
};

test.for([1, 2, 3])(
  "no revision of the output lacks a published group under SIGKILL, with seed %i",
  { timeout: 400_000 },
  async (seed) => {
    const { api, proxy, plane } = cluster;
    await clear(api);
    const found = (await discover(api.client)).find(output());
    if (found.state !== "served") throw new Error("ConfigMaps are not served");
    const following = new AbortController();
    onTestFinished(() => following.abort());
    let daemon: ReturnType<typeof cluster.spawn> | undefined;
    const world = {
      api,
      network: proxy,
      async restart(state: string) {
        await daemon?.kill();
        // Otherwise a daemon with a new state file would spend its short life waiting for the Lease.
        await api.patch(lease, { spec: { holderIdentity: "" } }).catch(() => {});
        daemon = cluster.spawn([
          "run",
          "--machines",
          "nodegroup",
          "--state",
          join(plane.folder, state),
          "--listen",
          "127.0.0.1:0",
        ]);
        await daemon.url().catch(() => {});
      },
      wait: (ms: number) => sleep(Math.min(ms, 1500)),
      follow(add) {
        const handler = { list: () => ({ add, end() {} }), event: add, opened() {}, failed() {} };
        const selection = { resource: found.resource, ...output().metadata };
        void listAndWatch(api.client, systemClock, selection, handler, following.signal);
      },
      until: (check) => eventually(check, 120_000),
    };
    expect(await storm(world, seed, 50)).toBeGreaterThan(1);
  },
);
