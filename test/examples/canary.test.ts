import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster, checkTransitions } from "watchkeeper/testing";
import canary from "../../examples/canary/index.ts";
import type { Observation } from "../../examples/canary/observe.ts";
import routemap from "../../machines/routemap/index.ts";

const shop = { apiVersion: "examples.watchkeeper.dev/v1", kind: "Canary", name: "shop" };
const candidate = { apiVersion: "apps/v1", kind: "Deployment", name: "shop-1" };

async function setUp() {
  const cluster = new EmbeddedCluster();
  onTestFinished(() => cluster.stop());
  const { api, network } = cluster;
  await api.install("examples/crds/routing.yaml", "examples/canary/crd.yaml", "examples/canary/shop.yaml");
  const daemon = cluster.start([routemap, canary]);
  return {
    cluster,
    api,
    state: () => daemon.actor("canary", "shop")?.state,
    available: (status: string) =>
      api.patchStatus(candidate, { conditions: [{ type: "Available", status }] }),
    /** The two weights on the route, after some minutes. */
    async weightsAfter(minutes: number) {
      await cluster.advance(minutes * 60_000);
      const written = network.writes.findLast(
        ({ path, status }) => path.includes("virtualservices") && status! < 300,
      );
      return JSON.parse(written!.body)
        .spec.http[0].route.map(({ weight }) => weight)
        .join("/");
    },
  };
}

test("the canary steps through 5, 25, 50 and 100, five minutes each, and then stays", async () => {
  const { weightsAfter, state, available } = await setUp();
  const seen = [];
  for (const minutes of [1, 3.9, 0.2, 5, 5]) seen.push(await weightsAfter(minutes));
  expect([seen, state()]).toEqual([["95/5", "95/5", "75/25", "50/50", "0/100"], "pending.waiting"]);
  await weightsAfter(5);
  await available("False");
  await weightsAfter(1);
  await available("True");
  expect([await weightsAfter(1), state()]).toEqual(["0/100", "ready"]);
});

test("a candidate that turns unhealthy is rolled back, and stays so until the spec is edited", async () => {
  const { api, weightsAfter, state, available } = await setUp();
  expect(await weightsAfter(6)).toBe("75/25");
  await available("False");
  expect(await weightsAfter(0.1)).toBe("100/0");
  await available("True");
  expect([await weightsAfter(6), state()]).toEqual(["100/0", "pending.rolledBack"]);
  await api.patch(shop, { spec: { steps: [10, 100] } });
  expect(await weightsAfter(1)).toBe("90/10");
});

test("a routemap that cannot tell whether the candidate is available causes no rollback", async () => {
  const { cluster, api, weightsAfter, state } = await setUp();
  await weightsAfter(1);
  const map = { apiVersion: "v1", kind: "ConfigMap", name: "shop" };
  const { strSpec } = (await api.get(map))!.data as { strSpec: string };
  const lift = cluster.network.intercept(({ path }) =>
    path.endsWith("/virtualservices") ? { status: 403 } : undefined,
  );
  cluster.network.cutWatches("virtualservices");
  const another = "{apiVersion: networking.istio.io/v1beta1, kind: VirtualService, metadata: {name: a}}";
  await api.patch(map, { data: { strSpec: `${strSpec}  more: {gvrShort: vs, template: "${another}"}\n` } });
  expect([await weightsAfter(1), state()]).toEqual(["95/5", "pending.awaitingRoutemap"]);
  await api.patch(map, { data: { strSpec } });
  lift();
  expect(await weightsAfter(4)).toBe("75/25");
});

test("a wait does not start until its weights are on the route", async () => {
  const { cluster, weightsAfter, state } = await setUp();
  await weightsAfter(1);
  cluster.network.intercept(({ isWrite, path }) =>
    isWrite && path.includes("virtualservices") ? { status: 403 } : undefined,
  );
  expect([await weightsAfter(12), state()]).toEqual(["95/5", "pending.awaitingRoute"]);
  expect((await cluster.api.get(shop))?.status).toMatchObject({ rollout: { step: 2 } });
});

test("every transition of the canary holds from every state", () => {
  const self = { ...shop, deleting: false, spec: {}, problem: "bad", status: {} };
  const route = { candidateAvailable: true, current: true };
  const down = { route: { ...route, candidateAvailable: false } };
  const seen = (changes: object) =>
    ({ self, rollout: { step: 1 }, misweighted: [], route, ...changes }) as unknown as Observation;
  checkTransitions(canary.chart, {
    deleting: { seen: seen({ self: { ...self, deleting: true, spec: undefined } }), to: "finalizing" },
    invalid: { seen: seen({ self: { ...self, spec: undefined } }), to: "pending.invalid" },
    unreported: { seen: seen({ route: undefined }), to: "pending.awaitingRoutemap" },
    unhealthy: { seen: seen({ ...down, waitOver: true }), to: "pending.rollingBack", effects: ["rollBack"] },
    misweighted: {
      seen: seen({ misweighted: [{ deployment: candidate, weight: 5 }] }),
      to: "pending.shifting",
      effects: ["setWeights"],
    },
    "rolled back": { seen: seen({ rollout: { step: 1, rolledBack: true } }), to: "pending.rolledBack" },
    finished: { seen: seen({ ...down, finished: true }), to: "ready" },
    "not yet up": { seen: seen({ ...down, rollout: { step: 0 } }), to: "pending.awaitingCandidate" },
    "not routed": { seen: seen({ route: { ...route, current: false } }), to: "pending.awaitingRoute" },
    "wait over": { seen: seen({ waitOver: true }), to: "pending.advancing", effects: ["advance"] },
    waiting: { seen: seen({}), to: "pending.waiting" },
  });
});
