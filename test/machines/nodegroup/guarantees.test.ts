import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test } from "vitest";
import nodegroup from "../../../machines/nodegroup/index.ts";
import { createMetrics } from "../../../src/inspector/metrics.ts";
import { readYaml } from "../../../src/kube/yaml.ts";
import { executable } from "../../../src/testing/binaries.ts";
import { eventually } from "../../../src/testing/index.ts";
import { systemClock } from "../../../src/time/clock.ts";
import { useCluster, type Running } from "../../support/cluster.ts";
import * as make from "./fixtures.ts";

const { cloudGroup, staticGroup, instanceClass, provider, output, STORED } = make;
const cluster = useCluster({ install: [make.OWN_CRDS] });
let view: ReturnType<typeof make.viewOf>;

beforeAll(async () => {
  view = make.viewOf(cluster.api);
  await cluster.api.createNamespace(make.MACHINES_NAMESPACE);
});
beforeEach(() => make.clear(cluster.api));

const create = (...objects) => Promise.all(objects.map((object) => cluster.api.create(object)));
const setCloud = (name: string, cloudInstances: object) =>
  cluster.api.patch(cloudGroup(name), { spec: { cloudInstances } });
const errorBecomes = (name: string, error: string) => expect.poll(() => view.error(name)).toBe(error);
const info = ({ engine }: Running) => make.nodeGroupInfo(createMetrics(engine).metrics());

// The clock starts anew with each daemon, so no test meets the end of an epoch.
function run(options = {}) {
  const offset = 1_800_000_000_000 - Date.now();
  return cluster.run([nodegroup], {
    role: "leader",
    clock: { ...systemClock, now: () => Date.now() + offset },
    ...options,
  });
}

/** A daemon that has published the cloud group `web` and the static group `metal`. */
async function published(options = {}) {
  const globals = make.globals({ global: { discovery: { clusterUUID: make.UUID } } });
  await create(globals, provider(), instanceClass(), cloudGroup("web"), staticGroup("metal"));
  const daemon = await run(options);
  await daemon.reaches("nodegroup", "web", "ready");
  await daemon.reaches("nodegroup", "metal", "ready");
  await daemon.settled(30);
  return { daemon, web: await view.entry("web"), writes: writesFromNow() };
}

function writesFromNow() {
  const from = cluster.proxy.writes.length;
  return (part = "") => cluster.proxy.writes.slice(from).filter(({ path }) => path.includes(part));
}

test("a zone typo keeps the stored entry, and mending it clears the error", async () => {
  const { daemon, writes } = await published();
  await setCloud("web", { zones: ["a", "d"] });
  await errorBecomes("web", `unknown cloudInstances.zones: [d]${STORED}`);
  expect(await info(daemon)).toEqual({ web: "Containerd", metal: "Containerd" });
  await setCloud("web", { zones: null });
  await errorBecomes("web", "");
  expect(writes("configmaps")).toEqual([]);
});

test("a deleted class does not drop its group, even after a restart with an empty database", async () => {
  const { daemon, web, writes } = await published();
  await cluster.api.delete(instanceClass());
  await errorBecomes(
    "web",
    `Wrong classReference: There is no valid instance class std of type AWSInstanceClass.${STORED}`,
  );
  await daemon.stop();
  const next = await run();
  await next.reaches("nodegroup", "web", "pending.classMissing");
  await next.settled();
  expect(await view.entry("web")).toEqual(web);
  expect(writes().map(({ path }) => path)).toEqual(["/apis/deckhouse.io/v1/nodegroups/web/status"]);
});

test.for([403, 500])("while the class list answers %i, only static groups change", async (status) => {
  const { daemon, web, writes } = await published();
  await daemon.stop();
  const lift = cluster.intercept(({ path }) =>
    path.endsWith("awsinstanceclasses") ? { status } : undefined,
  );
  await setCloud("web", { maxPerZone: 9 });
  const next = await run();
  await cluster.api.patch(staticGroup("metal"), { spec: { kubelet: { maxPods: 7 } } });
  await expect.poll(() => view.entry("metal")).toMatchObject({ kubelet: { maxPods: 7 } });
  await next.reaches("nodegroup", "web", "pending.waitingForInputs");
  expect(await view.entry("web")).toEqual(web);
  expect(writes("nodegroups")).toEqual([]);
  lift();
  await expect.poll(() => view.entry("web")).toMatchObject({ cloudInstances: { maxPerZone: 9 } });
});

test.for(["fails", "hangs"])("nothing is written while the list of groups %s", async (how) => {
  await create(output([{ name: "gone" }]), staticGroup("metal"));
  const writes = writesFromNow();
  let release = () => {};
  const hang = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
  const lift = cluster.intercept(({ path }) =>
    path.endsWith("/nodegroups") ? (how === "fails" ? { status: 500 } : hang) : undefined,
  );
  const daemon = await run();
  await daemon.reaches("nodegroup-globals", "nodegroup-globals", "ready");
  await daemon.reaches("nodegroup-publisher", "nodegroup-values", "pending.waitingForInputs");
  await daemon.reaches("nodegroup", "gone", "pending.waitingForInputs");
  expect(writes()).toEqual([]);
  lift();
  release();
  await expect.poll(view.names).toEqual(["metal"]);
});

test("scaling from zero on an unknown type keeps the entry until the class states its capacity", async () => {
  await published();
  await cluster.api.patch(instanceClass(), { spec: { instanceType: "z9.odd" } });
  await expect.poll(() => view.entry("web")).toMatchObject({ instanceClass: { instanceType: "z9.odd" } });
  const before = await view.entry("web");
  await setCloud("web", { minPerZone: 0 });
  await expect.poll(() => view.error("web")).toMatch(/built-it types.* AWSInstanceClass\/std Earlier stored/);
  expect(await view.entry("web")).toEqual(before);
  await cluster.api.patch(instanceClass(), { spec: { capacity: { cpu: "2000m", memory: "4096Mi" } } });
  await errorBecomes("web", "");
  expect((await view.entry("web")).nodeCapacity).toEqual({ cpu: "2", memory: "4Gi" });
});

test("a retired zone stays with the group that has machines there", async () => {
  await create(
    provider(undefined, ["nova"]),
    instanceClass(),
    cloudGroup("old"),
    make.machines("old", "nova"),
  );
  await run();
  await errorBecomes("old", "");
  await cluster.api.patch(provider(), provider(undefined, ["az1", "az2"]));
  await create(cloudGroup("new"));
  const zones = async () => (await view.entries()).map(({ cloudInstances }) => cloudInstances.zones.join());
  await expect.poll(zones).toEqual(["az1,az2", "az1,az2,nova"]);
});

test("a switch of provider waits for the new classes, and never drops an entry or misses a class", async () => {
  const { daemon, web, writes } = await published();
  const classReference = { kind: "YandexInstanceClass", name: "std" };
  await create({ ...instanceClass(), kind: classReference.kind }, cloudGroup("next", { classReference }));
  await daemon.reaches("nodegroup", "next", "pending.wrongKind");
  let release = () => {};
  const slow = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
  cluster.intercept(({ path }) => (path.endsWith("yandexinstanceclasses") ? slow : undefined));
  await cluster.api.patch(provider(), provider(classReference.kind));
  for (const name of ["web", "next"]) await daemon.reaches("nodegroup", name, "pending.waitingForInputs");
  release();
  await errorBecomes("next", "");
  await expect.poll(() => view.error("web")).toMatch(/only allowed kind is YandexInstanceClass/);
  await cluster.api.patch(provider(), provider());
  await errorBecomes("web", "");
  expect(await view.names()).toEqual(["metal", "next", "web"]);
  for (const { body } of writes("configmaps")) expect(make.entriesIn(JSON.parse(body))).toContainEqual(web);
  expect(writes().filter(({ body }) => body.includes("no valid instance class"))).toEqual([]);
});

test("the output stands while the provider's Secret is gone", async () => {
  const { writes } = await published();
  await cluster.api.delete(provider());
  await errorBecomes(
    "web",
    `Cloud provider is not configured: no instanceClassKind in Secret kube-system/d8-node-manager-cloud-provider.${STORED}`,
  );
  await create(provider());
  await errorBecomes("web", "");
  expect(writes("configmaps")).toEqual([]);
});

test.for(["running", "stopped"])(
  "a group that is deleted with the daemon %s loses its entry and series",
  async (how) => {
    const options = { state: `deleted-${how}.db` };
    const first = await published(options);
    let { daemon } = first;
    if (how === "stopped") await daemon.stop();
    await cluster.api.delete(staticGroup("metal"));
    if (how === "stopped") daemon = await run(options);
    await expect.poll(view.entries).toEqual([first.web]);
    await expect.poll(() => info(daemon)).toEqual({ web: "Containerd" });
    await eventually(() => !daemon.actor("nodegroup", "metal"));
  },
);

test("a deleted output comes back with a failing group's stored entry", async () => {
  const { daemon } = await published();
  const before = await view.entries();
  await cluster.api.delete(provider());
  await daemon.reaches("nodegroup", "web", "pending.noProvider");
  await cluster.api.delete(output());
  await expect.poll(view.entries).toEqual(before);
});

test("a former leader's late write is refused, and the newer output stands", async () => {
  const { daemon, writes } = await published();
  let release = () => {};
  const late = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
  cluster.intercept(({ isWrite }) => (isWrite ? late : undefined));
  await setCloud("web", { maxPerZone: 4 });
  const stale = await eventually(() => writes("configmaps")[0]);
  const stopping = daemon.stop();
  await setCloud("web", { maxPerZone: 5 });
  await run({ kubeconfig: cluster.plane.kubeconfig });
  await expect.poll(() => view.entry("web")).toMatchObject({ cloudInstances: { maxPerZone: 5 } });
  const newer = await cluster.api.get(output());
  release();
  await expect.poll(() => stale.status).toBe(409);
  await stopping;
  expect(await cluster.api.get(output())).toEqual(newer);
});

test("a restart with nothing changed writes nothing, and keeps each state's age", async () => {
  const { daemon, writes } = await published({ state: "quiet.db" });
  const before = await daemon.reaches("nodegroup", "web", "ready");
  await daemon.stop();
  const next = await run({ state: "quiet.db" });
  await next.settled();
  expect(await next.reaches("nodegroup", "web", "ready")).toMatchObject({ since: before.since });
  expect(writes()).toEqual([]);
});

test("after the ConfigMaps are renamed, the actors of the old names end", async () => {
  const { daemon } = await published({ state: "renamed.db" });
  await daemon.stop();
  const next = await run({ state: "renamed.db", sections: { nodeGroups: { output: "out", globals: "in" } } });
  await next.reaches("nodegroup-publisher", "out", "ready");
  await next.settled();
  expect([...next.engine.actors()].map(({ object }) => object.name).sort()).toEqual([
    "in",
    "metal",
    "out",
    "web",
  ]);
  expect(await info(next)).toEqual({ web: "Containerd", metal: "Containerd" });
});

test("a dry run names the keys that would change, and writes nothing", async () => {
  const { daemon, writes } = await published();
  await daemon.stop();
  await setCloud("web", { maxPerZone: 9 });
  const rehearsal = await run({ role: "dry-run" });
  await rehearsal.reaches("nodegroup", "metal", "ready.published");
  await expect
    .poll(() => rehearsal.actor("nodegroup", "web")?.journal.record.reason)
    .toMatch(/It changes cloudInstances\./);
  await rehearsal.settled();
  expect(writes()).toEqual([]);
});

test("an output over the server's limit leaves the old one whole", async () => {
  const { daemon } = await published();
  const before = await view.entries();
  await create(staticGroup("huge", { nodeTemplate: { annotations: { text: "x".repeat(1_100_000) } } }));
  await expect.poll(() => daemon.actor("nodegroup", "huge")?.journal.record.reason).toMatch(/Too long/);
  expect(await view.entries()).toEqual(before);
  await cluster.api.patch(staticGroup("huge"), { spec: { nodeTemplate: null } });
  await errorBecomes("huge", "");
});

test("Helm reads every string back unchanged", async ({ skip }) => {
  const helm = ["helm", executable(cluster.plane.binaries, "helm")].find(
    (path) => spawnSync(path, ["version"]).status === 0,
  );
  if (!helm && !process.env.CI) skip("helm is not installed");
  const strings = ["on", "0_8", "1e3", "~", "0o17", "12:30", "a: b # c", "{{ x }}", " \t\n", 'é😀\\/"'];
  strings.push("\u0000\u007f\u0085\u009f\u2028\u2029\ufeff\ufffe\uffff");
  const labels = Object.fromEntries(strings.map((text, i) => [`k${i}`, text]));
  await create(staticGroup("odd", { nodeTemplate: { labels } }));
  await published();
  await errorBecomes("odd", "");

  const chart = join(cluster.plane.folder, "chart");
  mkdirSync(join(chart, "templates"), { recursive: true });
  writeFileSync(join(chart, "Chart.yaml"), "{ apiVersion: v2, name: echo, version: 1.0.0 }");
  writeFileSync(
    join(chart, "templates/echo.yaml"),
    "echo: {{ toJson .Values.nodeManager.internal.nodeGroups | b64enc }}",
  );
  const input = Object((await cluster.api.get(output()))?.data)["values.yaml"];
  const env = { ...process.env, KUBECONFIG: cluster.plane.kubeconfig };
  const rendered = execFileSync(helm ?? "helm", ["template", chart, "-f", "-"], { input, env });
  const entries = JSON.parse(
    Buffer.from(Object(readYaml(rendered, "helm")[0]?.value).echo, "base64").toString(),
  );
  expect(entries).toEqual(await view.entries());
  expect(entries[1].nodeTemplate.labels).toEqual(labels);
});

test("the command publishes, and credentials reach no log, state file, API reply or output", async () => {
  const marker = "MARKER-of-a-credential";
  const configuration = `defaultCRI: Docker\nproxy: { httpProxy: "${marker}" }`;
  await create(
    provider(undefined, undefined, { aws: marker }),
    make.secret("d8-cluster-configuration", { "cluster-configuration.yaml": configuration }),
    instanceClass(),
    cloudGroup("web"),
  );
  const { folder } = cluster.plane;
  const flags = ["--state", join(folder, "secrets.db"), "--listen", "127.0.0.1:0", "--log-level", "debug"];
  const daemon = cluster.spawn(["run", "--machines", "nodegroup", ...flags]);
  const url = await daemon.url();
  const fetched = async (path: string) => (await fetch(url + path)).text();
  await errorBecomes("web", "");
  expect(await make.nodeGroupInfo(fetched("/metrics"))).toEqual({ web: "Docker" });
  await cluster.api.patch(make.secret("d8-cluster-configuration"), {
    stringData: { "cluster-configuration.yaml": `defaultCRI: *${marker}` },
  });
  await errorBecomes("web", `Cannot parse Secret kube-system/d8-cluster-configuration.${STORED}`);

  const { actors } = JSON.parse(await fetched("/api/actors"));
  const paths = actors.flatMap(({ machine, key }) =>
    ["actor", "history"].map((what) => `/api/${what}?${new URLSearchParams({ machine, key })}`),
  );
  const replies = await Promise.all(paths.map(fetched));
  expect(replies.join()).toContain("m5.large");
  await daemon.kill("SIGTERM");
  const files = readdirSync(folder).filter((file) => file.startsWith("secrets.db"));
  const everything = [
    ...replies,
    ...files.map((file) => readFileSync(join(folder, file), "latin1")),
    daemon.log(),
    JSON.stringify(await cluster.api.get(output())),
  ].join();
  for (const text of [marker, Buffer.from(marker).toString("base64")]) expect(everything).not.toContain(text);
  expect(daemon.log()).not.toContain("ExperimentalWarning");
});

// Last, because the other tests need the CRD.
test("entries outlive their CRD, until the group returns or is edited out", async () => {
  const { daemon } = await published();
  const before = await view.entries();
  await cluster.api.delete(make.GROUP_CRD);
  await eventually(async () => !(await cluster.api.get(make.GROUP_CRD)));
  await daemon.reaches("nodegroup", "web", "finalizing.orphaned");
  await create(readYaml(readFileSync(make.OWN_CRDS), "crds")[0]?.value);
  await eventually(() => create(staticGroup("fresh")));
  await errorBecomes("fresh", "");
  await daemon.stop();

  const next = await run();
  for (const name of ["web", "metal"]) await next.reaches("nodegroup", name, "finalizing.orphaned");
  expect((await view.entries()).slice(1)).toEqual(before);
  await create(cloudGroup("web"));
  await next.reaches("nodegroup", "web", "ready");
  await cluster.api.patch(output(), output((await view.entries()).filter(({ name }) => name !== "metal")));
  await eventually(() => !next.actor("nodegroup", "metal"));
  await cluster.api.delete(cloudGroup("web"));
  await expect.poll(view.names).toEqual(["fresh"]);
});
