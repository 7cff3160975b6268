// The record of owned kinds, on the embedded cluster's virtual clock.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import workflow from "../../../machines/application/index.ts";
import { EmbeddedCluster } from "../../../src/testing/index.ts";
import { CRD, createAll, objectsIn, ownersOf, reportOf } from "./fixtures.ts";

const RECORD = "watchkeeper.dev/owned-kinds";
/** Longer than an unused kind stays recorded. */
const KEPT_MS = 800_000;
const { application, deployment, service } = objectsIn("default");
const member = service("s", { in: "app" });
const app = application("app", ["/Service", "apps/Deployment"], { addOwnerRef: true });

async function scene(...manifests) {
  const cluster = new EmbeddedCluster();
  const folder = mkdtempSync(join(tmpdir(), "owned-kinds-"));
  onTestFinished(() => cluster.stop().then(() => rmSync(folder, { recursive: true })));
  const { api, network } = cluster;
  await api.install(CRD);
  await createAll(api, ...manifests);
  return {
    cluster,
    api,
    network,
    /** Each name is one state file. */
    start: (name = "first", ownerRefs = true) =>
      cluster.start([workflow], { state: join(folder, name), sections: { applications: { ownerRefs } } }),
    record: async () => (await api.get(app)).metadata.annotations?.[RECORD],
    recordings: () => network.writes.filter(({ body }) => body.includes(RECORD)),
    unlist: (rest = {}) => api.patch(app, { spec: { componentKinds: [] }, ...rest }),
    forbid: (part: string) =>
      network.intercept(({ path }) => (path.endsWith(part) ? { status: 403 } : undefined)),
    /** Holds up the next write to the member. */
    delayAdoption(ms: number) {
      const lift = network.intercept(async ({ path }) => {
        if (!path.endsWith("/services/s")) return;
        lift();
        await new Promise((resolve) => cluster.clock.after(ms, resolve));
      });
    },
  };
}

test("the first record shares the health annotation's write, and follows the kinds that are owned", async () => {
  const { cluster, api, network, start, record } = await scene(app, member);
  start();
  await cluster.settle();
  expect(await record()).toBe("Service");
  expect(network.writes.filter(({ path }) => path.endsWith("/applications/app"))).toHaveLength(1);
  await api.create(deployment("d", { in: "app" }));
  await cluster.settle();
  expect(await record()).toBe("Deployment.apps,Service");
  await api.delete(member);
  await cluster.advance(KEPT_MS);
  expect(await record()).toBe("Deployment.apps");
});

test("no reference is added while its kind cannot be recorded, and the report goes on", async () => {
  const { cluster, api, start, forbid } = await scene(app, member);
  const lift = forbid("/applications/app");
  start();
  await cluster.advance(60_000);
  expect(await ownersOf(api, member)).toEqual([]);
  expect(await reportOf(api, app)).toMatchObject({ Ready: "True/ComponentsReady" });
  lift();
  await cluster.settle(60_000);
  expect(await ownersOf(api, member)).toEqual(["app"]);
});

test.for([
  ["its state file", "second", {}],
  ["the annotation", "first", { metadata: { annotations: null } }],
] as const)("a kind that is unlisted while no daemon runs is released without %s", async ([, file, wipe]) => {
  const { cluster, api, start, record, unlist } = await scene(app, member);
  const daemon = start();
  await cluster.settle();
  await daemon.stop();
  await unlist(wipe);
  start(file);
  await cluster.advance(KEPT_MS);
  expect([await ownersOf(api, member), await record()]).toEqual([[], undefined]);
});

test.for([
  ["a new state file, at once", "second", 0],
  ["the old state file, after minutes", "first", KEPT_MS],
] as const)("a dead daemon's late adoption is taken back by one with %s", async ([, file, downMs]) => {
  const { cluster, api, network, start, record, unlist, delayAdoption } = await scene(app, member);
  delayAdoption(25_000);
  const daemon = start();
  await cluster.advance(2000);
  await unlist();
  await cluster.advance(2000);
  daemon.kill();
  await cluster.advance(downMs);
  start(file);
  await cluster.advance(KEPT_MS);
  expect(network.writes.filter(({ path }) => path.endsWith("/s")).map(({ status }) => status)).toEqual([
    200, 200,
  ]);
  expect([await ownersOf(api, member), await record()]).toEqual([[], undefined]);
});

test("a standby whose silent watch never showed a reference still releases it", async () => {
  const { cluster, api, network, start, record, unlist } = await scene(app);
  const leader = start();
  await cluster.settle();
  start("second");
  await api.create(service("s"));
  await cluster.settle();
  const lift = network.intercept(async ({ path }) => {
    if (!path.endsWith("/services/s")) return;
    lift();
    network.stallWatches("/services");
  });
  await api.patch(member, { metadata: member.metadata });
  await cluster.settle();
  expect(await ownersOf(api, member)).toEqual(["app"]);
  leader.kill();
  await unlist();
  await cluster.advance(2 * KEPT_MS);
  expect([await ownersOf(api, member), await record()]).toEqual([[], undefined]);
});

test.for([
  ["searched", "/services"],
  ["released", "/services/s"],
])("an unlisted kind stays recorded for as long as it cannot be %s", async ([, part]) => {
  const { cluster, api, start, record, unlist, forbid } = await scene(app, member);
  const daemon = start();
  await cluster.settle();
  await daemon.stop();
  await unlist();
  const lift = forbid(part);
  start("second");
  await cluster.advance(KEPT_MS);
  expect([await ownersOf(api, member), await record()]).toEqual([["app"], "Service"]);
  lift();
  await cluster.advance(KEPT_MS);
  expect([await ownersOf(api, member), await record()]).toEqual([[], undefined]);
});

test.for([
  ["does not ask to own", application("app", ["/Service", "/Secret"]), true],
  ["asks while ownerRefs is off", app, false],
  ["has nothing to own", application("app", ["/Secret", "/ConfigMap"], { addOwnerRef: true }), true],
] as const)("an Application that %s gets no record", async ([, manifest, ownerRefs]) => {
  const { cluster, start, recordings, forbid } = await scene(manifest, member);
  forbid("/secrets");
  start("first", ownerRefs);
  await cluster.advance(KEPT_MS);
  expect(recordings()).toEqual([]);
});

test("a record that someone else wrote is corrected, and then left alone", async () => {
  const annotations = { [RECORD]: " ConfigMap,,Service,Service, .x,Nothing.example.com,/" };
  const { cluster, start, record, recordings } = await scene(
    application("app", ["/Service"], { addOwnerRef: true, annotations }),
    member,
  );
  start();
  await cluster.advance(KEPT_MS);
  expect(await record()).toBe("Service");
  const before = recordings().length;
  await cluster.advance(KEPT_MS);
  expect(recordings()).toHaveLength(before);
});

test("a record of very many kinds that do not exist costs no request for each, and is cleared", async () => {
  const annotations = { [RECORD]: Array.from({ length: 20_000 }, (_, i) => `K${i}.a.b`).join() };
  const { cluster, api, network, start, record } = await scene(
    application("app", ["/Service"], { addOwnerRef: true, annotations }),
    member,
  );
  start();
  await cluster.advance(3000);
  expect(network.requests.length).toBeLessThan(100);
  await cluster.advance(KEPT_MS);
  expect([await ownersOf(api, member), await record()]).toEqual([["app"], "Service"]);
});
