// Against a real server and the real garbage collector. Each test's daemon manages that test's namespaces alone.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import workflow from "../../../machines/application/index.ts";
import { packageFile } from "../../../src/package.ts";
import { useCluster } from "../../support/cluster.ts";
import { available, CRD, createAll, objectsIn, ownersOf, reportOf, VALUE } from "./fixtures.ts";

const cluster = useCluster({
  garbageCollector: true,
  install: [CRD, packageFile("examples/crds/messaging.yaml")],
});
const NESTED = ["app.k8s.io/Application"];
const PART_OF = "app.kubernetes.io/part-of";

async function scene(applications = {}) {
  const namespace = await cluster.namespace();
  const { api } = cluster;
  return {
    ...objectsIn(namespace),
    api,
    namespace,
    create: (...manifests) => createAll(api, ...manifests),
    run: (options = {}) =>
      cluster.run([workflow], {
        namespaces: [namespace],
        sections: { applications },
        env: { KAPPNAV_CONFIG_NAMESPACE: namespace },
        state: `${namespace}.db`,
        ...options,
      }),
    reports: (application, expected) => expect.poll(() => reportOf(api, application)).toMatchObject(expected),
    owned: (member, owners) => expect.poll(() => ownersOf(api, member)).toEqual(owners),
    gone: (object) => expect.poll(() => api.get(object), { timeout: 90_000 }).toBeUndefined(),
    writes: (part = "") => cluster.proxy.writes.filter(({ path }) => path.includes(`/${namespace}/${part}`)),
    events: () => api.list({ apiVersion: "v1", kind: "Event" }, namespace),
  };
}

function definition(kind: string, versions: string[], rest = {}) {
  const [group, plural] = ["example.com", `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name, i) => ({ name, served: true, storage: i === 0, schema, ...rest })),
    },
  };
}

describe("membership", () => {
  test("a relabelled member moves from one Application to another, and their ancestors follow", async () => {
    const { api, application, deployment, service, create, run, reports } = await scene();
    const kinds = ["apps/Deployment", "/Service"];
    const [overA, overB, a, b, web] = await create(
      application("over-a", NESTED),
      application("over-b", NESTED),
      application("a", kinds, { labels: { in: "over-a" } }),
      application("b", kinds, { labels: { in: "over-b" } }),
      { ...deployment("web", { in: "a" }), status: available(0) },
      service("a", { in: "a" }),
      service("b", { in: "b" }),
    );
    await run();
    await reports(overA, { value: "Problem", count: "0/1" });
    await reports(overB, { value: "Normal", count: "1/1" });
    await api.patch(web, { metadata: { labels: { in: "b" } } });
    await reports(a, { value: "Normal", members: ["a"] });
    await reports(b, { value: "Problem", members: ["b", "web"] });
    await reports(overA, { value: "Normal", Ready: "True/ComponentsReady" });
    await reports(overB, { value: "Problem", Ready: "False/ComponentsNotReady" });
  });

  test("expressions alone select, and a missing or invalid selector selects nothing", async () => {
    const { application, deployment, of, create, run, reports } = await scene();
    const selecting = (name, operator) =>
      application(name, ["apps/Deployment"], {
        selector: { matchExpressions: [{ key: "tier", operator, values: ["web"] }] },
      });
    const [expressions, invalid, ...empty] = await create(
      selecting("expressions", "In"),
      selecting("invalid", "in"),
      application("no-selector", ["apps/Deployment"], { selector: undefined }),
      of("app.k8s.io/v1beta1", "Application")("no-spec"),
    );
    await create(deployment("web", { tier: "Web" }), deployment("db", { tier: "db" }), deployment("bare"));
    await run();
    await reports(expressions, { members: ["web"], Error: "False/NoError", Notice: undefined });
    await reports(invalid, {
      count: "0/0",
      Error: "True/ErrorSeen",
      messages: expect.stringContaining("InvalidSelector"),
    });
    for (const one of empty)
      await reports(one, {
        count: "0/0",
        value: "Unknown",
        Ready: "Unknown/NoComponents",
        Notice: "True/EmptySelector",
      });
  });

  test("a kind is a member once from when its CRD comes until it goes, however it is spelt and served", async () => {
    const { api, application, service, configMap, of, create, run, reports } = await scene();
    const kinds = ["core/Service", "/Service", "core/ConfigMap", "example.com/Widget"];
    const [app] = await create(
      application("app", kinds),
      service("s", { in: "app" }),
      configMap("c", { in: "app" }),
    );
    await run();
    await reports(app, { count: "2/2", Ready: "True/ComponentsReady", Notice: "True/KindNotServed" });
    const columns = {
      additionalPrinterColumns: [{ name: "Phase", type: "string", jsonPath: ".status.phase" }],
    };
    const [crd, widget] = await create(
      definition("Widget", ["v1alpha1", "v1beta1", "v1"], columns),
      of("example.com/v1", "Widget")("w", { in: "app" }),
    );
    await reports(app, { count: "2/3", members: ["c", "s", "w"], value: "Warning", Notice: undefined });
    await api.patch(widget, { status: { phase: "Running" } });
    await reports(app, { count: "3/3", value: "Normal" });
    await api.delete(crd);
    await reports(app, { count: "2/2", Notice: "True/KindNotServed" });
  });

  test("one Application shows a service's workload, routing and eventing", async () => {
    const { api, application, deployment, configMap, of, create, run, reports } = await scene();
    const labels = { in: "shop" };
    const says = (state, reason) => ({
      annotations: { "watchkeeper.dev/status": JSON.stringify({ state, reason }) },
    });
    const [shop, routemap, subscription] = await create(
      application("shop", ["apps/Deployment", "/ConfigMap", "messaging.knative.dev/Subscription"]),
      configMap("routes", labels, says("pending", "noVersionAvailable")),
      of("messaging.knative.dev/v1", "Subscription")("orders", labels),
      deployment("web", labels),
    );
    const daemon = await run();
    await reports(shop, { count: "1/3", value: "Problem" });
    await api.patch(routemap, { metadata: says("ready", "allVersions") });
    await reports(shop, { count: "2/3", value: "Warning" });
    expect(daemon.actor("application", "shop").journal.record.blocker).toMatchObject({
      group: "messaging.knative.dev",
      kind: "Subscription",
      name: "orders",
    });
    await api.patchStatus(subscription, { conditions: [{ type: "Ready", status: "True" }] });
    await reports(shop, { count: "3/3", value: "Normal" });
  });

  test("with only its declared rights, a forbidden kind troubles one Application until the right is granted", async () => {
    const { api, namespace, application, service, of, create, run, reports, owned } = await scene({
      ownerRefs: true,
    });
    const rbac = "rbac.authorization.k8s.io";
    const grant = (name, rules) =>
      create(
        of(`${rbac}/v1`, "Role", { rules })(name),
        of(`${rbac}/v1`, "RoleBinding", {
          roleRef: { kind: "Role", name },
          subjects: [{ kind: "User", name: "daemon" }],
        })(name),
      );
    const settings = workflow.settings.schema.parse({ ownerRefs: true });
    const { rights } = workflow.create({
      settings,
      namespaces: [namespace],
      env: { KAPPNAV_CONFIG_NAMESPACE: namespace },
    });
    await grant("declared", [
      ...rights.map(({ group, resources, verbs, names }) => ({
        apiGroups: [group],
        resources,
        verbs,
        resourceNames: names,
      })),
      { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["*"] },
    ]);
    const [keys, plain, web] = await create(
      application("keys", ["/Secret"]),
      application("plain", ["/Service"], { addOwnerRef: true }),
      service("web", { in: "plain" }),
      of("v1", "Secret")("key", { in: "keys" }),
    );
    await run({ kubeconfig: cluster.plane.writeKubeconfig({ as: "daemon" }) });
    await reports(keys, {
      value: "Unknown",
      Error: "True/ErrorSeen",
      messages: expect.stringContaining("Secret"),
    });
    expect((await reportOf(api, keys)).messages).not.toMatch(/forbidden/);
    await reports(plain, { value: "Normal", Error: "False/NoError" });
    await owned(web, ["plain"]);
    await grant("secrets", [{ apiGroups: [""], resources: ["secrets"], verbs: ["list", "watch"] }]);
    await reports(keys, { value: "Normal", Error: "False/NoError", members: ["key"] });
  });

  test("foreign members count only once allowed, are never named or written to, and no Secret's data is kept", async () => {
    const { api, namespace, application, of, create, run, reports, events, kappnavConfig } = await scene({
      ownerRefs: true,
    });
    const far = await scene();
    const labels = { in: "app" };
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" };
    const secret = (build, name) =>
      build("v1", "Secret", { stringData: { password: "hunter2" } })(name, labels, { annotations });
    const kinds = ["/Secret", "apps/Deployment", "rbac.authorization.k8s.io/ClusterRole"];
    const [app, own, role] = await create(
      application("app", kinds, {
        addOwnerRef: true,
        annotations: { "kappnav.component.namespaces": far.namespace },
      }),
      secret(of, "own"),
      {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: "hidden-role", labels },
      },
      secret(far.of, "hidden-secret"),
      { ...far.deployment("hidden-workload", labels), status: available(0) },
    );
    const logged = [];
    const keep = (...line) => logged.push(line);
    const daemon = await run({
      namespaces: [namespace, far.namespace],
      log: { debug: keep, info: keep, warn: keep, error: keep },
    });
    await reports(app, {
      count: "1/1",
      Notice: "True/NamespaceIgnored",
      messages: expect.stringContaining("foreignMembers"),
    });
    await create(kappnavConfig());
    await reports(app, { count: "2/3", value: "Problem", members: ["own"], Notice: undefined });
    await expect.poll(async () => (await api.get(own)).metadata.annotations[VALUE]).toBe("Normal");
    await daemon.settled();

    expect(JSON.stringify([await api.get(app), await events()])).not.toContain("hidden");
    expect(far.writes()).toEqual([]);
    expect(await api.get(role)).toEqual(role);
    const seen = [...daemon.engine.actors()].map(({ current }) => current?.seen);
    await daemon.stop();
    const { folder } = cluster.plane;
    const files = readdirSync(folder)
      .filter((file) => file.startsWith(`${namespace}.db`))
      .map((file) => readFileSync(join(folder, file), "latin1"));
    expect(JSON.stringify([files, logged, seen])).toContain("hidden-workload");
    expect(JSON.stringify([files, logged, seen])).not.toMatch(
      new RegExp(`hunter2|${btoa("hunter2")}|hidden-secret`),
    );
  });
});

test("annotating a Deployment takes one patch and causes no flicker, even with its memory lost", async () => {
  const { api, application, deployment, create, run, reports, writes } = await scene({
    annotateMembers: true,
  });
  const annotations = { "kappnav.status.flyover.nls": "old" };
  const [app, web] = await create(
    application("app", ["apps/Deployment"]),
    deployment("web", { in: "app" }, { annotations }),
  );
  const first = await run();
  await first.settled(1200);
  await first.stop();
  await (await run({ state: undefined })).settled();
  const { metadata, status } = await api.get(web);
  expect([metadata.generation, Object(status).observedGeneration]).toEqual([2, 1]);
  expect(metadata.annotations).toEqual({
    [VALUE]: "Normal",
    "kappnav.status.flyover": "Available",
    "watchkeeper.dev/same-spec": "1-2",
  });
  expect([writes("deployments").length, writes("applications").length]).toEqual([1, 2]);
  await reports(app, { value: "Normal", Ready: "True/ComponentsReady" });

  await api.patch(web, { spec: { replicas: 2 } });
  await reports(app, { value: "Warning" });
  expect(writes("deployments")).toHaveLength(1);
});

describe("auto-created Applications", () => {
  const partOf = { autoCreate: { partOf: true } };

  test("a user's Application of that name is neither edited nor deleted", async () => {
    const { api, application, deployment, create, run, events } = await scene(partOf);
    const [shop, web] = await create(
      application("shop", ["/Service"]),
      deployment("web", { [PART_OF]: "shop" }),
    );
    const daemon = await run();
    await expect
      .poll(events)
      .toMatchObject([{ reason: "AutoCreateRefused", involvedObject: { name: "web" } }]);
    await api.delete(web);
    await expect.poll(() => daemon.actor("auto-create", "shop")).toBeUndefined();
    expect(await api.get(shop)).toMatchObject({ metadata: { uid: shop.metadata.uid, generation: 1 } });
  });

  test("one lasts across restarts while any source does, then goes without its members", async () => {
    const { api, application, deployment, statefulSet, service, create, run, reports, gone, writes } =
      await scene(partOf);
    const labels = { [PART_OF]: "shop" };
    const [web, twin, front] = await create(
      deployment("web", labels),
      statefulSet("web", labels),
      service("front", labels),
    );
    const shop = application("shop", []);
    const first = await run();
    await reports(shop, { count: "2/3" });
    await api.delete(twin);
    await reports(shop, { count: "2/2", value: "Normal" });
    await first.stop();

    const { uid } = (await api.get(shop)).metadata;
    const before = writes().length;
    const second = await run();
    await second.settled();
    await second.stop();
    expect(writes()).toHaveLength(before);
    expect((await api.get(shop)).metadata.uid).toBe(uid);

    await api.patch(front, {
      metadata: { ownerReferences: [{ apiVersion: shop.apiVersion, kind: shop.kind, name: "shop", uid }] },
    });
    await api.delete(web);
    await run();
    await gone(shop);
    expect(await ownersOf(api, front)).toEqual([]);
  });
});

describe("ownership", () => {
  const owning = async (names: string[]) => {
    const stage = await scene({ ownerRefs: true });
    const [app, ...members] = await stage.create(
      stage.application("app", ["/Service"], { addOwnerRef: true }),
      ...names.map((name) => stage.service(name, { in: "app" })),
    );
    const daemon = await stage.run();
    for (const member of members) await stage.owned(member, ["app"]);
    return { ...stage, app, members, daemon };
  };

  test("deleting an Application deletes what it owns, but not a former member", async () => {
    const {
      api,
      app,
      members: [leaver, stayer],
      owned,
      gone,
    } = await owning(["leaver", "stayer"]);
    expect((await api.get(stayer)).metadata.ownerReferences).toEqual([
      {
        apiVersion: app.apiVersion,
        kind: "Application",
        name: "app",
        uid: app.metadata.uid,
        controller: false,
        blockOwnerDeletion: true,
      },
    ]);
    await api.patch(leaver, { metadata: { labels: { in: "other" } } });
    await owned(leaver, []);
    await api.delete(app);
    await gone(stayer);
    expect(await api.get(leaver)).toBeDefined();
  });

  test("an orphaning delete spares every member, even while the daemon has not heard of it", async () => {
    const { api, namespace, app, members, daemon, gone, writes } = await owning(["a", "b"]);
    await daemon.reaches("application", "app", "ready");
    await daemon.settled(1200);
    const liveReads = () =>
      cluster.proxy.requests.filter(
        ({ method, path }) => method === "GET" && path.endsWith(`/${namespace}/applications/app`),
      ).length;
    const before = liveReads();
    const resume = cluster.proxy.stallWatches(`/${namespace}/applications`);
    await api.delete(app, "Orphan");
    await gone(app);
    await expect.poll(liveReads).toBeGreaterThan(before);
    await daemon.settled();
    resume();
    await expect.poll(() => daemon.actor("application", "app")).toBeUndefined();
    expect(writes("services")).toHaveLength(2);
    for (const member of members) expect(await ownersOf(api, member)).toEqual([]);
  });

  test("a kind that was unlisted while the daemon was down is spared, even without the state file", async () => {
    const {
      api,
      app,
      members: [member],
      daemon,
      run,
      owned,
      gone,
    } = await owning(["a"]);
    await daemon.stop();
    await api.patch(app, { spec: { componentKinds: [{ group: "", kind: "ConfigMap" }] } });
    await run({ state: undefined });
    await owned(member, []);
    await api.delete(app, "Foreground");
    await gone(app);
    expect(await api.get(member)).toBeDefined();
  });
});
