// What takes minutes or hours, on the embedded cluster's clock.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster } from "watchkeeper/testing";
import nodegroup from "../../../machines/nodegroup/index.ts";
import { silentLog } from "../../../src/log/log.ts";
import * as make from "./fixtures.ts";

const { cloudGroup, staticGroup, instanceClass, provider, output, secret, configMap, STORED } = make;
const withUuid = make.globals({ global: { discovery: { clusterUUID: make.UUID } } });

async function start(objects, { now = 1_800_000_000_000, log = silentLog } = {}) {
  const cluster = new EmbeddedCluster({ now });
  const { api, network } = cluster;
  onTestFinished(() => cluster.stop());
  await api.install(make.OWN_CRDS);
  await api.createNamespace(make.MACHINES_NAMESPACE);
  for (const object of objects) await api.create(object);
  let daemon = cluster.start([nodegroup], { log });
  await cluster.settle();
  return {
    cluster,
    api,
    network,
    ...make.viewOf(api),
    state: (name: string, machine = "nodegroup") => daemon.actor(machine, name),
    /** Gives the paths that were written as a result. */
    async after(act: () => unknown) {
      const from = network.writes.length;
      await act();
      await cluster.settle();
      return network.writes.slice(from).map(({ path }) => path.replace(/.*\/(?=\w+s\/)/, ""));
    },
    kill: () => daemon.kill(),
    /** With an empty state file. */
    async restart() {
      await daemon.stop();
      daemon = cluster.start([nodegroup]);
      await cluster.settle();
    },
  };
}

test("the epoch moves on one second after its edge, in one write and with no status patch", async () => {
  const { cluster, entry, after } = await start([withUuid, staticGroup("proper1")], {
    now: 1_800_013_600_000,
  });
  await cluster.advance(1_800_013_678_999 - cluster.clock.now());
  expect((await entry("proper1")).updateEpoch).toBe("1800013678");
  expect(await after(() => cluster.advance(50))).toEqual(["configmaps/nodegroup-values"]);
  expect((await entry("proper1")).updateEpoch).toBe("1800028078");
});

test.for([
  ["1800028078", "1800028078"],
  ["1800042478", "1800013678"],
])("a leader that finds the epoch %s publishes %s", async ([updateEpoch, expected]) => {
  const { entry } = await start([
    withUuid,
    staticGroup("proper1"),
    output([{ name: "proper1", updateEpoch }]),
  ]);
  expect((await entry("proper1")).updateEpoch).toBe(expected);
});

test("nodes follow the oldest API server, and a failed /version keeps the last answer", async () => {
  const annotated = (version) => ({
    annotations: { "control-plane-manager.deckhouse.io/kubernetes-version": version },
  });
  const pod = (name, version = "") => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      namespace: "kube-system",
      name,
      labels: { component: "kube-apiserver", tier: "control-plane" },
      ...annotated(version),
    },
  });
  const target = make.globals({ global: { clusterConfiguration: { kubernetesVersion: "1.24" } } });
  const { cluster, api, network, entry, after } = await start([
    target,
    pod("one", "1.24.9"),
    pod("two", "1.23.15"),
    staticGroup("a"),
  ]);
  const version = async () => (await entry("a")).kubernetesVersion;
  expect(await version()).toBe("1.23");
  await after(() => api.patch(pod("two"), { metadata: annotated("1.24.9") }));
  expect(await version()).toBe("1.24");

  let reply = { status: 200, body: '{"gitVersion":"v1.22.1"}' };
  network.intercept(({ path }) => (path === "/version" ? reply : undefined));
  await cluster.advance(61_000);
  expect(await version()).toBe("1.22");
  reply = { status: 500, body: "" };
  await cluster.advance(180_000);
  expect(await version()).toBe("1.22");
});

test("an idle cluster is asked only for its version, once a minute", async () => {
  const { cluster, network } = await start([withUuid, provider(), instanceClass(), cloudGroup("proper1")]);
  const from = network.requests.length;
  await cluster.advance(180_000);
  const asked = network.requests
    .slice(from)
    .filter(({ path, isWatch }) => !isWatch && !path.includes("/leases"));
  expect(asked.map(({ path }) => path)).toEqual(["/version", "/version", "/version"]);
});

test("the last values of the d8- objects outlive them, and a restart", async () => {
  const sources = [
    configMap("d8-cluster-uuid", { "cluster-uuid": make.UUID }, "kube-system"),
    secret("d8-cluster-configuration", {
      "cluster-configuration.yaml": 'defaultCRI: Docker\nkubernetesVersion: "1.22"',
    }),
    secret("d8-static-cluster-configuration", {
      "static-cluster-configuration.yaml": "internalNetworkCIDRs: [10.0.0.0/8]",
    }),
  ];
  const { api, entry, after, restart } = await start([...sources, staticGroup("proper1")]);
  expect(await entry("proper1")).toMatchObject({
    cri: { type: "Docker" },
    kubernetesVersion: "1.22",
    updateEpoch: "1800013678",
    static: { internalNetworkCIDRs: ["10.0.0.0/8"] },
  });
  expect(await after(() => Promise.all(sources.map((source) => api.delete(source))))).toEqual([]);
  expect(await after(restart)).toEqual([]);
});

test("globals that cannot be parsed hold every entry", async () => {
  const { api, error, after, state } = await start([withUuid, staticGroup("a")]);
  for (const [text, cause] of [
    ["global: [", "values.yaml:2:1"],
    ["a: 1\n---\nb: 2", "one document"],
    [
      "global: { clusterConfiguration: { defaultCRI: containerd } }",
      "global.clusterConfiguration.defaultCRI",
    ],
  ]) {
    const written = await after(() => api.patch(withUuid, { data: { "values.yaml": text } }));
    expect(written).not.toContain("configmaps/nodegroup-values");
    expect(await error("a")).toBe(`Cannot parse ConfigMap default/nodegroup-globals.${STORED}`);
    expect(state("nodegroup-globals", "nodegroup-globals")?.reason).toContain(cause);
  }
});

test("globals that kubectl stored as binary data are read", async () => {
  const text = "\uFEFFglobal:\r\n  clusterConfiguration: { defaultCRI: Docker }\r\n";
  const binaryData = { "values.yaml": Buffer.from(text, "utf16le").toString("base64") };
  const { entry } = await start([{ ...configMap("nodegroup-globals"), binaryData }, staticGroup("a")]);
  expect((await entry("a")).cri).toEqual({ type: "Docker" });
});

test("a class list that fails for a minute changes nothing", async () => {
  const { cluster, network, after, restart, state } = await start([
    withUuid,
    provider(),
    instanceClass(),
    cloudGroup("proper1"),
  ]);
  const written = await after(async () => {
    const lift = network.intercept(({ path }) =>
      path.endsWith("awsinstanceclasses") ? { status: 500 } : undefined,
    );
    await restart();
    await cluster.advance(60_000);
    expect(state("proper1")?.state).toBe("pending.waitingForInputs");
    lift();
    await cluster.advance(60_000);
  });
  expect([written, state("proper1")?.state]).toEqual([[], "ready.published"]);
});

test("after a switch of provider and back, one class watch stays open", async () => {
  const { cluster, api, network, after } = await start([provider(), instanceClass(), cloudGroup("web")]);
  for (const kind of ["YandexInstanceClass", "AWSInstanceClass"])
    await after(() => api.patch(provider(), provider(kind)));
  await cluster.advance(61_000);
  const from = network.requests.length;
  network.cutWatches("instanceclasses");
  await cluster.advance(10_000);
  const reopened = network.requests.slice(from).filter(({ isWatch }) => isWatch);
  expect(reopened.map(({ path }) => path)).toEqual(["/apis/deckhouse.io/v1/awsinstanceclasses"]);
});

test.for([
  [["v1alpha1", "v1"], undefined, "v1"],
  [["v1", "v1alpha1"], "v1alpha1", "v1alpha1"],
  [["v1beta1"], undefined, "v1beta1"],
] as const)(
  "a class that is served at %j, and asked for at %s, is read at %s once it is installed",
  async ([served, asked, expected]) => {
    const kind = "OtherInstanceClass";
    const objects = [
      provider(kind, ["a"], { instanceClassAPIVersion: asked }),
      cloudGroup("web", { classReference: { kind, name: "std" } }),
    ];
    const { cluster, api, network, state } = await start(objects);
    expect(state("web")?.state).toBe("pending.classMissing");
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const versions = served.map((name, i) => ({ name, served: true, storage: i === 0, schema }));
    const spec = { group: "deckhouse.io", scope: "Cluster", names: { kind, plural: "others" }, versions };
    await api.create({
      apiVersion: make.GROUP_CRD.apiVersion,
      kind: make.GROUP_CRD.kind,
      metadata: { name: "others.deckhouse.io" },
      spec,
    });
    await api.create({ ...instanceClass(), apiVersion: `deckhouse.io/${expected}`, kind });
    await cluster.advance(60_000);
    expect(state("web")?.state).toBe("ready.published");
    const paths = network.requests.map(({ path }) => path).filter((path) => path.endsWith("/others"));
    expect(new Set(paths)).toEqual(new Set([`/apis/deckhouse.io/${expected}/others`]));
  },
);

test("the first output is held for a failing group with nodes, and the log names it", async () => {
  const warnings: unknown[] = [];
  const log = { ...silentLog, warn: (_, fields) => void warnings.push(fields) };
  const objects = [provider(), { ...cloudGroup("web"), status: { nodes: 2 } }, staticGroup("metal")];
  const { api, names, after, state } = await start(objects, { log });
  expect(await names()).toBeUndefined();
  expect(state("nodegroup-values", "nodegroup-publisher")).toMatchObject({
    state: "pending.held",
    blocker: { name: "web" },
  });
  expect(JSON.stringify(warnings)).toContain("would lack NodeGroup web");
  await after(() => api.patchStatus(cloudGroup("web"), { nodes: 0 }));
  expect(await names()).toEqual(["metal"]);
});

test("an output that cannot be parsed is left alone at first, and restored once there is a copy", async () => {
  const broken = configMap("nodegroup-values", {
    "values.yaml": "internal: { nodeGroups: [{ name: old }] }",
  });
  const { api, network, names, after, state } = await start([broken, staticGroup("a")]);
  expect(state("nodegroup-values", "nodegroup-publisher")?.state).toBe("pending.unreadable");
  expect(network.writes.filter(({ path }) => !path.endsWith("/events"))).toEqual([]);
  await after(() => api.patch(broken, output()));
  expect(await names()).toEqual(["a"]);
  await after(() => api.patch(broken, broken));
  expect(await names()).toEqual(["a"]);
});

test("the first output waits for a group whose machines were restored before it", async () => {
  const { api, cluster, names, state } = await start([
    provider(),
    instanceClass(),
    make.machines("a", "a"),
    staticGroup("b"),
  ]);
  expect(await api.get(output())).toBeUndefined();
  expect(state("b").reason).toContain("belong to NodeGroup a, which does not exist");
  await api.create(cloudGroup("a"));
  await cluster.settle();
  expect(await names()).toEqual(["a", "b"]);
});

test("a standby restores an output that is deleted across the failover, with a failing group's entry", async () => {
  const { cluster, api, entries, kill } = await start([
    provider(),
    instanceClass(),
    cloudGroup("a"),
    staticGroup("b"),
  ]);
  cluster.start([nodegroup]);
  await api.delete(instanceClass());
  await cluster.settle();
  const before = await entries();
  kill();
  await api.delete(output());
  await cluster.advance(60_000);
  expect(await entries()).toEqual(before);
});

test("a standby keeps the runtime when its Secret is gone and the output goes with the leader", async () => {
  const configuration = secret("d8-cluster-configuration", {
    "cluster-configuration.yaml": "defaultCRI: Docker",
  });
  const { cluster, api, network, entry, kill } = await start([configuration, staticGroup("a")]);
  cluster.start([nodegroup]);
  await api.delete(configuration);
  await cluster.settle();
  kill();
  await api.delete(output());
  await cluster.advance(60_000);
  expect((await entry("a")).cri.type).toBe("Docker");
  expect(network.writes.filter(({ body }) => body.includes("Containerd"))).toEqual([]);
});

test("a standby whose copy lacks a failing group that has machines does not restore it", async () => {
  const { cluster, api, entries, kill } = await start([provider(), instanceClass(), staticGroup("b")]);
  const standby = cluster.start([nodegroup]);
  await api.create(make.machines("a", "a"));
  await api.create(cloudGroup("a", {}, "missing"));
  await cluster.settle();
  kill();
  await api.delete(output());
  await cluster.advance(60_000);
  expect([await entries(), standby.actor("nodegroup-publisher", "nodegroup-values")?.state]).toEqual([
    undefined,
    "pending.held",
  ]);
});

test("a copy in the state file is not restored after another process has led", async () => {
  const folder = mkdtempSync(join(tmpdir(), "watchkeeper-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { cluster, api, network, names, kill } = await start([staticGroup("a"), staticGroup("retired")]);
  const state = join(folder, "state.db");
  const standby = cluster.start([nodegroup], { state });
  await cluster.settle();
  await standby.stop();
  await api.delete(staticGroup("retired"));
  await cluster.settle();
  kill();
  await api.delete(output());
  const from = network.writes.length;
  cluster.start([nodegroup], { state });
  await cluster.advance(60_000);
  expect(await names()).toEqual(["a"]);
  expect(network.writes.slice(from).filter(({ body }) => body.includes("retired"))).toEqual([]);
});

test("an outside edit is reverted, unless the group is paused", async () => {
  const { api, entries, after } = await start([staticGroup("a")]);
  const [before, edited] = [await entries(), [{ name: "a", nodeType: "Edited" }]];
  await after(() => api.patch(output(), output(edited)));
  expect(await entries()).toEqual(before);
  await after(() =>
    api.patch(staticGroup("a"), { metadata: { annotations: { "watchkeeper.dev/paused": "true" } } }),
  );
  await after(() => api.patch(output(), output(edited)));
  expect(await entries()).toEqual(edited);
});

test("an entry stays while its group's deletion cannot be confirmed", async () => {
  const { cluster, api, network, names, state } = await start([staticGroup("a")]);
  const lift = network.intercept(({ path }) =>
    path.endsWith(make.GROUP_CRD.name) ? { status: 403 } : undefined,
  );
  await api.delete(staticGroup("a"));
  await cluster.advance(60_000);
  expect([await names(), state("a")?.state]).toEqual([["a"], "finalizing.confirming"]);
  lift();
  await cluster.advance(120_000);
  expect(await names()).toEqual([]);
});

test("a class that 300 groups name is published in one write", async () => {
  const groups = Array.from({ length: 300 }, (_, i) => cloudGroup(`g${i}`));
  const { api, after, entries } = await start([withUuid, provider(), instanceClass(), ...groups]);
  expect(await after(() => api.patch(instanceClass(), { spec: { spot: true } }))).toEqual([
    "configmaps/nodegroup-values",
  ]);
  expect((await entries()).filter((entry) => entry.instanceClass.spot)).toHaveLength(300);
});
