// What takes minutes, or a fault at one exact moment, on the embedded cluster's virtual clock.
import { describe, expect, onTestFinished, test } from "vitest";
import workflow from "../../../machines/application/index.ts";
import { EmbeddedCluster } from "../../../src/testing/index.ts";
import { available, CRD, createAll, objectsIn, ownersOf, reportOf, VALUE } from "./fixtures.ts";

const { application, deployment, service, configMap, kappnavConfig, of } = objectsIn("default");
const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  name: "applications.app.k8s.io",
};
const EXPLICIT = { "kappnav.app.auto-create": "true" };

async function scene(applications, manifests, prepare = ({ api }: EmbeddedCluster) => api.install(CRD)) {
  const cluster = new EmbeddedCluster();
  onTestFinished(() => cluster.stop());
  const { api, network } = cluster;
  await prepare(cluster);
  const objects = await createAll(api, ...manifests);
  const warnings = [];
  const log = {
    debug() {},
    info() {},
    warn: (line) => warnings.push(line),
    error: (line) => warnings.push(line),
  };
  const daemon = cluster.start([workflow], {
    role: "leader",
    sections: { applications },
    env: { KAPPNAV_CONFIG_NAMESPACE: "default" },
    log,
  });
  await cluster.advance(3000);
  const writes = (part = "") => network.writes.filter(({ path }) => path.includes(part));
  const events = () => api.list({ apiVersion: "v1", kind: "Event" });
  return { cluster, api, network, daemon, objects, warnings, writes, events };
}

describe("reporting", () => {
  test("an hour with a kind that has no CRD costs one log line and no write", async () => {
    const manifests = [
      application("app", ["/Service", "example.com/Widget", "core/ConfigMap"]),
      service("s", { in: "app" }),
      deployment("auto", EXPLICIT),
    ];
    const { cluster, api, warnings, writes } = await scene({ annotateMembers: true }, manifests);
    const before = writes().length;
    await cluster.advance(3_600_000);
    expect(writes()).toHaveLength(before);
    expect(warnings).toHaveLength(1);
    expect(await reportOf(api, manifests[0])).toMatchObject({
      Ready: "True/ComponentsReady",
      Notice: "True/KindNotServed",
    });
  });

  test("a kind that is misspelt as another is printed hides that one from no other Application", async () => {
    const { cluster, api } = await scene({}, [application("typo", ["/Job.batch"])]);
    const [app] = await createAll(
      api,
      application("app", ["batch/Job"]),
      of("batch/v1", "Job")("j", { in: "app" }),
    );
    await cluster.settle();
    expect(await reportOf(api, app)).toMatchObject({ members: ["j"], Notice: undefined });
  });

  test("a lone change is written at once, and a burst once a second", async () => {
    const {
      cluster,
      api,
      objects: [app],
      writes,
    } = await scene({}, [application("app", ["/ConfigMap"])]);
    const before = writes("/status").length;
    for (let i = 0; i < 50; i++) {
      await api.create(configMap(`c${i}`, { in: "app" }));
      await cluster.advance(50);
      if (i === 0) expect(await reportOf(api, app)).toMatchObject({ count: "1/1" });
    }
    await cluster.settle();
    expect(writes("/status").length - before).toBe(4);
    expect(await reportOf(api, app)).toMatchObject({ count: "50/50" });
  });

  test("of more than 500 members, those that are not ready are listed", async () => {
    const many = Array.from({ length: 510 }, (_, i) => configMap(`c${i}`, { in: "app" }));
    const broken = { ...deployment("web", { in: "app" }), status: available(0) };
    const { api, objects } = await scene({}, [
      application("app", ["/ConfigMap", "apps/Deployment"]),
      broken,
      ...many,
    ]);
    const { count, members } = await reportOf(api, objects[0]);
    expect([count, members.length, members.at(-1)]).toEqual(["510/511", 500, "web"]);
  });

  test("the picture opens each Application of a cycle once", async () => {
    const kinds = ["app.k8s.io/Application", "apps/Deployment"];
    const { daemon } = await scene({}, [
      application("a", kinds, { labels: { in: "b" } }),
      application("b", kinds, { labels: { in: "a" } }),
      { ...deployment("web", { in: "b" }), status: available(0) },
    ]);
    const { population, current } = [...daemon.engine.actors()].find(({ object }) => object.name === "a");
    const leaves = [
      { label: "Application default/a", children: undefined },
      { label: "Deployment default/web", tone: "bad", note: "0 of 1 available" },
    ];
    expect(population.controller.picture(current.seen)).toMatchObject([
      { roots: [{ tone: "bad", children: [{ label: "Application default/b", children: leaves }] }] },
    ]);
  });

  test("other conditions are kept, and a new message does not move the transition time", async () => {
    const theirs = { type: "Audited", status: "True" };
    const broken = (name) => ({ ...deployment(name, { in: "app" }), status: available(0) });
    const {
      cluster,
      api,
      objects: [app],
    } = await scene({}, [
      { ...application("app", ["apps/Deployment"]), status: { conditions: [theirs] } },
      broken("a"),
    ]);
    const [, before] = Object((await api.get(app)).status).conditions;
    await api.create(broken("b"));
    await cluster.settle();
    const [kept, after] = Object((await api.get(app)).status).conditions;
    expect(kept).toEqual(theirs);
    expect(after.lastTransitionTime).toBe(before.lastTransitionTime);
    expect(after.lastUpdateTime > before.lastUpdateTime).toBe(true);
  });

  test("a list that hangs becomes an error once it times out, for only the Application that waits for it", async () => {
    const { cluster, api, network } = await scene({}, []);
    network.intercept(({ path }) => (path.endsWith("/secrets") ? new Promise(() => {}) : undefined));
    const [slow, other] = await createAll(
      api,
      application("slow", ["/Secret"]),
      application("other", ["/Service"]),
    );
    await cluster.advance(25_000);
    expect((await api.get(slow)).status).toBeUndefined();
    expect(await reportOf(api, other)).toMatchObject({ Error: "False/NoError" });
    await cluster.advance(15_000);
    expect(await reportOf(api, slow)).toMatchObject({ value: "Unknown", Error: "True/ErrorSeen" });
  });

  test("a ReplicaSet that has a controller is not annotated, and a translated flyover is removed", async () => {
    const replicaSet = of("apps/v1", "ReplicaSet");
    const ownerReferences = [
      { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: "1", controller: true },
    ];
    const {
      api,
      objects: [inheriting, bare],
    } = await scene({ annotateMembers: true }, [
      replicaSet("inheriting", { in: "app" }, { ownerReferences }),
      replicaSet("bare", { in: "app" }, { annotations: { "kappnav.status.flyover.nls": "[]" } }),
      application("app", ["apps/ReplicaSet"]),
    ]);
    expect((await api.get(inheriting)).metadata.annotations).toBeUndefined();
    expect((await api.get(bare)).metadata.annotations).toEqual({
      [VALUE]: "Warning",
      "kappnav.status.flyover": "NotObserved",
    });
  });

  test("a CRD without the status subresource costs one write", async () => {
    const dropSubresource = async ({ api }) => {
      await api.install(CRD);
      const [version] = (await api.get(crd)).spec.versions;
      await api.patch(crd, { spec: { versions: [{ ...version, subresources: undefined }] } });
    };
    const {
      cluster,
      api,
      objects: [app],
      writes,
    } = await scene({}, [application("app", ["/Service"])], dropSubresource);
    await cluster.settle(60_000);
    expect(writes("/applications")).toHaveLength(1);
    expect(await api.get(app)).toMatchObject({
      metadata: { generation: 2, annotations: { [VALUE]: "Unknown" } },
      status: { observedGeneration: 2 },
    });
  });

  test("a custom object that never gets a status is ready after five seconds", async () => {
    const definition = {
      ...crd,
      metadata: { name: "widgets.example.com" },
      spec: {
        group: "example.com",
        scope: "Namespaced",
        names: { kind: "Widget", plural: "widgets" },
        versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} } }],
      },
    };
    const manifests = [
      application("app", ["example.com/Widget"]),
      definition,
      of("example.com/v1", "Widget")("w", { in: "app" }),
    ];
    const { cluster, api } = await scene({}, manifests);
    expect(await reportOf(api, manifests[0])).toMatchObject({ value: "Warning" });
    await cluster.advance(3000);
    expect(await reportOf(api, manifests[0])).toMatchObject({ value: "Normal" });
  });

  test("the Application CRD may come after the daemon", async () => {
    const { cluster, api } = await scene(
      {},
      [deployment("web", { ...EXPLICIT, app: "web" })],
      async () => {},
    );
    await api.install(CRD);
    await cluster.settle(60_000);
    expect(await reportOf(api, application("web", []))).toMatchObject({ value: "Normal" });
  });

  test("kAppNav's ConfigMap takes effect as it changes, and a fault in it is reported once", async () => {
    const config = kappnavConfig({ "status-unknown": "Unclear", "app-status-precedence": "[" });
    const {
      cluster,
      api,
      daemon,
      objects: [app],
      events,
      writes,
    } = await scene({}, [application("app", ["/Service"]), application("other", []), config]);
    expect(await reportOf(api, app)).toMatchObject({ value: "Unclear" });
    expect(await events()).toMatchObject([{ reason: "InvalidPrecedence" }]);
    await api.patch(config, { data: { "app-namespaces": "elsewhere" } });
    await cluster.settle();
    const before = writes().length;
    await createAll(api, service("s", { in: "app" }), deployment("web", EXPLICIT));
    await cluster.settle();
    expect(daemon.actor("application", "app").state).toBe("pending.ignored");
    expect(writes()).toHaveLength(before);
  });

  test("a change wakes only the Applications that could match it, whatever label they all share", async () => {
    const labels = (name) => ({ by: "helm", in: name });
    const names = ["a", "b", "c"];
    const manifests = names.flatMap((name) => [
      application(name, ["apps/Deployment"], { selector: { matchLabels: labels(name) } }),
      deployment(name, labels(name)),
    ]);
    const { cluster, api, daemon } = await scene({}, manifests);
    const woken = new Set();
    for (const actor of daemon.engine.actors()) {
      const wake = actor.wake.bind(actor);
      actor.wake = (...cause) => woken.add(actor.object.name) && wake(...cause);
    }
    await api.patch(deployment("a"), { metadata: { finalizers: ["example.com/x"] } });
    await api.patchStatus(deployment("b"), available(0));
    await cluster.settle();
    expect([...woken]).toEqual(["b"]);
  });

  test("a forbidden annotation is tried every ten minutes, and leaves the roll-up alone", async () => {
    const manifests = [application("app", ["/Service"])];
    const { cluster, api, network, daemon, writes } = await scene({ annotateMembers: true }, manifests);
    const lift = network.intercept(({ path, isWrite }) =>
      isWrite && path.includes("/services/") ? { status: 403 } : undefined,
    );
    const member = await api.create(service("s", { in: "app" }));
    await cluster.advance(590_000);
    expect(writes("/services")).toHaveLength(1);
    expect(daemon.actor("member", "s").reason).toMatch(/^Cannot annotate it/);
    expect(await reportOf(api, manifests[0])).toMatchObject({ value: "Normal" });
    lift();
    await cluster.advance(20_000);
    expect((await api.get(member)).metadata.annotations[VALUE]).toBe("Normal");
  });

  test("a writer that keeps undoing an annotation is answered ever more slowly", async () => {
    const {
      cluster,
      api,
      objects: [web],
      writes,
    } = await scene({ annotateMembers: true }, [
      deployment("web", { in: "app" }),
      application("app", ["apps/Deployment"]),
    ]);
    for (let i = 0; i < 300; i++) {
      await api.patch(web, { metadata: { annotations: { [VALUE]: "Mine" } } });
      await api.patchStatus(web, available(1, (await api.get(web)).metadata.generation));
      await cluster.advance(100);
    }
    expect(writes("/deployments").length).toBeLessThan(12);
    await cluster.settle(60_000);
    expect((await api.get(web)).metadata.annotations[VALUE]).toBe("Normal");
  });
});

describe("ownership", () => {
  const on = { ownerRefs: true };
  const owner = (kinds = ["/Service"]) => application("app", kinds, { addOwnerRef: true });

  test("is off by default, and the Notice names the setting", async () => {
    const {
      api,
      objects: [app, member],
    } = await scene({}, [owner(), service("s", { in: "app" })]);
    expect(await ownersOf(api, member)).toEqual([]);
    expect(await reportOf(api, app)).toMatchObject({
      Notice: "True/NotOwned",
      messages: expect.stringContaining("ownerRefs"),
    });
  });

  test("spares what sig-apps would have spared, and says how to change that", async () => {
    const {
      cluster,
      api,
      objects: [app, ...spared],
    } = await scene(on, [
      owner(["/Service", "core/ConfigMap"]),
      configMap("inexact", { in: "app" }),
      service("upper", { in: "APP" }),
    ]);
    const ownerReferences = [
      { apiVersion: "v1", kind: "ConfigMap", name: "inexact", uid: spared[0].metadata.uid },
    ];
    const dependent = await api.create(service("dependent", { in: "app" }, { ownerReferences }));
    await cluster.settle();
    expect(await Promise.all([...spared, dependent].map((one) => ownersOf(api, one)))).toEqual([
      [],
      [],
      ["inexact"],
    ]);
    expect((await reportOf(api, app)).messages).toMatch(/group: "": ConfigMap inexact.*case: Service upper/);
  });

  test("releases a nested Application once it reaches its owner", async () => {
    const kinds = ["app.k8s.io/Application"];
    const {
      cluster,
      api,
      objects: [app, child],
    } = await scene(on, [
      owner(kinds),
      application("child", kinds, { labels: { in: "app" }, addOwnerRef: true }),
    ]);
    expect(await ownersOf(api, child)).toEqual(["app"]);
    await api.patch(app, { metadata: { labels: { in: "child" } } });
    await cluster.settle();
    expect([await ownersOf(api, app), await ownersOf(api, child)]).toEqual([[], []]);
  });

  test("never touches another tool's reference", async () => {
    const {
      cluster,
      api,
      objects: [app],
      writes,
    } = await scene(on, [owner()]);
    const ownerReferences = [
      { apiVersion: app.apiVersion, kind: app.kind, name: "app", uid: app.metadata.uid },
    ];
    await createAll(
      api,
      service("member", { in: "app" }, { ownerReferences }),
      service("stranger", {}, { ownerReferences }),
    );
    await cluster.settle();
    expect(writes("/services")).toEqual([]);
  });

  test("replaces a reference to an earlier Application of its name", async () => {
    const ownerReferences = [
      { apiVersion: owner().apiVersion, kind: "Application", name: "app", uid: "earlier", controller: false },
    ];
    const {
      api,
      objects: [app, member],
    } = await scene(on, [owner(), service("s", { in: "app" }, { ownerReferences })]);
    expect((await api.get(member)).metadata.ownerReferences).toMatchObject([{ uid: app.metadata.uid }]);
  });

  test("takes back an adoption that lands after its kind was unlisted, and then stops watching that kind", async () => {
    const {
      cluster,
      api,
      network,
      objects: [app],
      writes,
    } = await scene(on, [owner()]);
    network.intercept(async ({ path }) => {
      if (path.endsWith("/services/s")) await new Promise((resolve) => cluster.clock.after(2000, resolve));
    });
    const member = await api.create(service("s", { in: "app" }));
    await cluster.advance(500);
    await api.patch(app, { spec: { componentKinds: null } });
    await cluster.advance(790_000);
    expect(writes("/services")).toHaveLength(2);
    expect(await ownersOf(api, member)).toEqual([]);
    const before = network.requests.length;
    network.cutWatches("/services");
    await cluster.advance(10_000);
    expect(network.requests.slice(before).map(({ path }) => path)).toEqual([]);
  });

  test("releases nothing while a watch is failing", async () => {
    const {
      cluster,
      api,
      network,
      objects: [app, member],
    } = await scene(on, [owner(), service("s", { in: "app" })]);
    const lift = network.intercept(({ path }) => (path.endsWith("/services") ? { status: 403 } : undefined));
    network.cutWatches("/services");
    await cluster.settle(60_000);
    expect(await reportOf(api, app)).toMatchObject({ Error: "True/ErrorSeen" });
    expect(await ownersOf(api, member)).toEqual(["app"]);
    await api.patch(app, { spec: { addOwnerRef: false } });
    lift();
    await cluster.settle(60_000);
    expect(await ownersOf(api, member)).toEqual([]);
  });

  test("a refused patch gives one Notice, backs off, and leaves the roll-up alone", async () => {
    const {
      cluster,
      api,
      network,
      objects: [app],
      writes,
    } = await scene(on, [owner()]);
    const lift = network.intercept(({ path, isWrite }) =>
      isWrite && path.includes("/services/") ? { status: 403 } : undefined,
    );
    const member = await api.create(service("s", { in: "app" }));
    await cluster.advance(3000);
    const before = writes("/status").length;
    await cluster.advance(120_000);
    expect(await reportOf(api, app)).toMatchObject({ value: "Normal", Notice: "True/NotOwned" });
    expect(writes("/status")).toHaveLength(before);
    expect(writes("/services").length).toBeLessThan(13);
    lift();
    await cluster.settle(60_000);
    expect(await ownersOf(api, member)).toEqual(["app"]);
    expect(await reportOf(api, app)).toMatchObject({ Notice: undefined });
  });
});

describe("an auto-created Application", () => {
  const web = application("web", []);
  const annotated = (options) => ({
    annotations: Object.fromEntries(
      Object.entries(options).map(([key, value]) => [`kappnav.app.auto-create.${key}`, value]),
    ),
  });

  test("follows its oldest source, loses drift, keeps additions, and comes back", async () => {
    const {
      cluster,
      api,
      objects: [oldest],
    } = await scene({}, [deployment("web", EXPLICIT)]);
    await api.create(deployment("a", EXPLICIT, annotated({ name: "web", label: "tier", kinds: "Job" })));
    await api.patch(web, {
      metadata: { labels: { team: "x" } },
      spec: { selector: { matchLabels: { more: "y" } }, assemblyPhase: "Pending" },
    });
    await cluster.settle();
    expect(Object((await api.get(web)).spec).selector).toEqual({ matchLabels: { app: "web" } });
    await api.delete(oldest);
    await cluster.settle();
    const { metadata, spec } = await api.get(web);
    expect(spec).toEqual({
      selector: { matchLabels: { tier: "web" } },
      componentKinds: [{ group: "batch", kind: "Job" }],
      assemblyPhase: "Pending",
    });
    expect([metadata.labels.team, metadata.labels.tier, metadata.labels.app]).toEqual([
      "x",
      "web",
      undefined,
    ]);
    await api.delete(web);
    await cluster.settle();
    expect((await api.get(web)).metadata.uid).not.toBe(metadata.uid);
  });

  test("is not deleted on the word of a watch that is behind", async () => {
    const {
      cluster,
      api,
      network,
      daemon,
      objects: [source],
      writes,
    } = await scene({}, [deployment("web", EXPLICIT)]);
    const resume = network.stallWatches("/statefulsets");
    await api.create(objectsIn("default").statefulSet("web", EXPLICIT));
    await api.delete(source);
    await cluster.settle();
    expect(daemon.actor("auto-create", "web").state).toBe("finalizing.awaitingWatch");
    resume();
    await cluster.settle();
    expect(daemon.actor("auto-create", "web").state).toBe("ready.inStep");
    expect(writes().filter(({ method }) => method === "DELETE")).toEqual([]);
  });

  test("is not taken for deleted when the delete fails", async () => {
    const {
      cluster,
      api,
      network,
      daemon,
      objects: [source],
      writes,
    } = await scene({}, [deployment("web", EXPLICIT)]);
    network.intercept(({ method }) => (method === "DELETE" ? { status: 500 } : undefined));
    await api.delete(source);
    await cluster.advance(50_000);
    const before = writes().length;
    await cluster.advance(50_000);
    const { uid, resourceVersion } = (await api.get(web)).metadata;
    expect(writes().length).toBeGreaterThan(before);
    expect(JSON.parse(writes().at(-1).body)).toEqual({
      propagationPolicy: "Orphan",
      preconditions: { uid, resourceVersion },
    });
    expect(daemon.actor("auto-create", "web").state).toMatch(/^finalizing/);
  });

  test("comes from part-of only where kAppNav's ConfigMap is, and stays when that goes", async () => {
    const {
      cluster,
      api,
      objects: [source],
    } = await scene({}, [deployment("a", { "app.kubernetes.io/part-of": "web" })]);
    expect(await api.get(web)).toBeUndefined();
    const config = await api.create(kappnavConfig());
    await cluster.settle();
    await api.delete(config);
    await cluster.settle();
    await api.delete(source);
    await cluster.settle();
    expect(await api.get(web)).toBeDefined();
  });

  test("is refused once if a value is invalid", async () => {
    const { cluster, api, events } = await scene({}, [
      deployment("web", EXPLICIT, annotated({ version: "1+2" })),
    ]);
    await cluster.advance(600_000);
    expect(await api.get(web)).toBeUndefined();
    expect(await events()).toMatchObject([
      { type: "Warning", reason: "AutoCreateRefused", message: expect.stringContaining("1+2") },
    ]);
  });
});
