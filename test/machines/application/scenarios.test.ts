// Whole manifests on a real server. With the corpus: upstream's CRD and the manifests of real projects.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { worstOf, UNKNOWN, VALUES } from "../../../machines/application/grade.ts";
import { walk } from "../../../machines/application/graph.ts";
import workflow from "../../../machines/application/index.ts";
import { componentKindsOf, kindName, resolve } from "../../../machines/application/kinds.ts";
import { selectMember } from "../../../machines/application/members.ts";
import { keysOfLabels } from "../../../machines/application/selector.ts";
import { discover } from "../../../src/kube/discovery.ts";
import { readManifests } from "../../../src/kube/manifests.ts";
import { useCluster, type Running } from "../../support/cluster.ts";
import { corpusFile, hasCorpus, readCase } from "../../support/corpus.ts";
import { available, CRD, objectsIn, ownersOf, recorded, reportOf, VALUE } from "./fixtures.ts";

const folders = hasCorpus
  ? readdirSync(corpusFile("application/scenarios")).map((name) => corpusFile("application/scenarios", name))
  : [recorded("edges")];
const scenarios = folders.map((folder) => ({
  name: folder.replace(/.*\//, ""),
  file: join(folder, "objects.yaml"),
  objects: readManifests(readFileSync(join(folder, "objects.yaml")), folder).map(({ object }) => object),
  ...readCase(join(folder, "expected.yaml")),
}));
const cluster = useCluster({
  install: [hasCorpus ? corpusFile("application/application-crd.yaml") : CRD, recorded("stub-crds.yaml")],
});
const sections = { applications: { foreignMembers: true, ownerRefs: true, autoCreate: { partOf: false } } };

const idOf = ({ group, kind, namespace, name }) =>
  [kindName({ group, kind }), namespace, name].filter(Boolean).join("/");
const idOfObject = (object) => idOf(selectMember(object).key);
const applicationAt = (id: string) => objectsIn(id.split("/")[0]).application(id.split("/")[1], []);

/** Gives an object the status that its controller would, for one of kAppNav's values. */
async function play(object, value: string) {
  const { api } = cluster;
  if (object.kind.startsWith("PersistentVolume")) return api.patchStatus(object, { phase: "Bound" });
  if (object.kind === "Service") {
    if (value === "Warning") await api.patch(object, { spec: { type: "LoadBalancer" } });
    return api.patchStatus(object, {
      loadBalancer: {
        ingress:
          value === "Normal" && Object((await api.get(object)).spec).type === "LoadBalancer"
            ? [{ ip: "192.0.2.1" }]
            : null,
      },
    });
  }
  if (object.kind === "DaemonSet") return api.patchStatus(object, { observedGeneration: 1 });
  const wanted = object.spec.replicas ?? 1;
  const up = value === "Problem" ? 0 : wanted;
  const { generation } = (await api.get(object)).metadata;
  return api.patchStatus(object, {
    ...available(up, generation),
    replicas: wanted + Number(value === "Warning"),
    updatedReplicas: wanted,
  });
}
const hasController = ({ apiVersion, kind }) =>
  apiVersion === "apps/v1" || (apiVersion === "v1" && /^(Service$|PersistentVolume)/.test(kind));

async function served() {
  const catalog = await discover(cluster.plane.client);
  return (kind) => Object(catalog.find(kind)).resource;
}

beforeAll(async () => {
  await Promise.all(
    scenarios.map(async ({ file, objects }) => {
      await cluster.api.install(file);
      await Promise.all(objects.filter(hasController).map((object) => play(object, "Normal")));
    }),
  );
});

describe.skipIf(!hasCorpus)("bookinfo", () => {
  const requests = (from: number) =>
    cluster.proxy.requests
      .slice(from)
      .filter(({ path }) => path.includes("/bookinfo/") && !path.includes("/leases"));
  const writes = (from: number) =>
    requests(from)
      .filter(({ isWrite }) => isWrite)
      .map(({ path }) => path.replace(/.*namespaces\/bookinfo\//, ""))
      .sort();
  const options = { namespaces: ["bookinfo"] };

  test("costs two writes an Application, one a member, and then none but for what changes", async () => {
    const first = await cluster.run([workflow], options);
    await first.settled();
    expect(writes(0)).toHaveLength(10);
    expect(writes(0).filter((path) => path.endsWith("/status"))).toHaveLength(5);
    await first.stop();

    const second = await cluster.run([workflow], {
      ...options,
      sections: { applications: { annotateMembers: true } },
    });
    await second.settled(1200);
    expect(writes(0)).toHaveLength(16);
    expect(
      requests(0).filter(({ method, path }) => method === "GET" && /bookinfo\/\w+\/./.test(path)),
    ).toEqual([]);

    const before = cluster.proxy.requests.length;
    const details = objectsIn("bookinfo").deployment("details-v1");
    await play(details, "Problem");
    for (const id of ["bookinfo/bookinfo", "bookinfo/details-app"]) {
      await expect
        .poll(() => reportOf(cluster.api, applicationAt(id)))
        .toMatchObject({ value: "Problem", Ready: "False/ComponentsNotReady" });
    }
    await second.settled();
    expect(writes(before)).toEqual([
      "applications/bookinfo",
      "applications/bookinfo/status",
      "applications/details-app",
      "applications/details-app/status",
      "deployments/details-v1",
    ]);
    await play(details, "Normal");
  });
});

describe("scenarios", () => {
  let daemon: Running;
  beforeAll(async () => {
    daemon = await cluster.start([workflow], { sections });
    await daemon.settled(1200);
  });
  afterAll(() => daemon.stop());

  test.for(scenarios)(
    "$name has the recorded members, owners and notices",
    async ({ applications, objects }) => {
      for (const [id, { members, owned = [], kindsNotServed = [] }] of Object.entries(applications)) {
        const [namespace, name] = id.split("/");
        const { findings } = Object(daemon.actor("application", id).current.seen);
        expect(findings.components.map(({ key }) => idOf(key)).sort(), id).toEqual(members.toSorted());

        const stored = await cluster.api.get(applicationAt(id));
        const { components = [], componentsReady, conditions } = Object(stored.status);
        expect(components.map((entry) => idOf({ ...entry, namespace })).sort()).toEqual(
          members.filter((member) => member.includes(`/${namespace}/`)).sort(),
        );
        expect(componentsReady.split("/")[1]).toBe(String(members.length));
        const notice = conditions.find(({ reason }) => reason === "KindNotServed");
        expect(notice !== undefined, id).toBe(kindsNotServed.length > 0);
        for (const kind of kindsNotServed) expect(notice.message).toContain(kind);

        const owners = await Promise.all(objects.map((object) => ownersOf(cluster.api, object)));
        const ours = objects.filter(
          (object, i) => object.metadata.namespace === namespace && owners[i].includes(name),
        );
        expect(ours.map(idOfObject).sort(), id).toEqual(owned.toSorted());
      }
    },
  );

  const withRollups = scenarios.filter(({ rollups }) => rollups);
  const isPlayable = ({ given }) => !Object.values(given).includes("Unknown");

  test.concurrent.for(withRollups)(
    "$name rolls up as recorded, and recovers",
    async ({ rollups, objects }, { expect }) => {
      const cast = objects.filter((object) => rollups.some(({ given }) => idOfObject(object) in given));
      for (const { given, expect: expected } of [...rollups, rollups[0]].filter(isPlayable)) {
        for (const object of cast) await play(object, given[idOfObject(object)] ?? "Normal");
        const valueAt = async (id) => [
          id,
          (await cluster.api.get(applicationAt(id))).metadata.annotations?.[VALUE],
        ];
        await expect
          .poll(async () => Object.fromEntries(await Promise.all(Object.keys(expected).map(valueAt))), {
            timeout: 40_000,
          })
          .toEqual(expected);
      }
    },
  );

  // No status makes a Deployment Unknown, so these rows give the walk its members' health directly.
  test.for(withRollups)("$name rolls up as recorded from given values", async ({ rollups, objects }) => {
    const states = {
      Normal: "ready",
      Warning: "progressing",
      Problem: "degraded",
      [UNKNOWN.value]: "unknown",
    };
    const reads = { served: await served(), attempt: (read) => read(), estimate: () => 0 };
    for (const { given, expect: expected } of rollups) {
      const members = objects
        .map(selectMember)
        .map((member) =>
          member.basis.scope
            ? member
            : { ...member, basis: { health: { state: states[given[idOf(member.key)] ?? "Normal"] } } },
        );
      const list = ({ kind }, { key }) =>
        members.filter(
          (member) =>
            kindName(member.key) === kindName(kind) &&
            keysOfLabels(member.labels, member.key.namespace).includes(key),
        );
      for (const [id, value] of Object.entries(expected)) {
        const { scope } = members.find(({ key }) => idOf(key) === `Application.app.k8s.io/${id}`).basis;
        const { root } = walk({ ...reads, list }, scope, { foreignMembers: true, covers: () => true });
        expect(worstOf(root.grades, VALUES).value, id).toBe(value);
      }
    }
  });
});

test.skipIf(!hasCorpus)("every spelling of a kind in real manifests resolves as recorded", async () => {
  const reads = { served: await served() };
  for (const { resolves, exact, ...written } of readCase(corpusFile("application/kinds.yaml"))) {
    const found = resolve(reads, componentKindsOf({ spec: { componentKinds: [written] } })[0]);
    expect({ ...written, resolves: found?.resource.group ?? null, exact: found?.exact }).toEqual({
      ...written,
      resolves,
      exact,
    });
  }
});

test.skipIf(!hasCorpus)("every recorded source gets the recorded Applications", async () => {
  const cases = readCase(corpusFile("application/auto-create.yaml"));
  const namespaces = await Promise.all(cases.map(() => cluster.namespace()));
  for (const [i, { source }] of cases.entries()) {
    const build = objectsIn(namespaces[i])[source.kind === "Deployment" ? "deployment" : "statefulSet"];
    await cluster.api.create(build(source.name, source.labels, { annotations: source.annotations }));
  }
  await (
    await cluster.run([workflow], { sections: { applications: { autoCreate: { partOf: true } } } })
  ).settled();
  for (const [i, { applications }] of cases.entries()) {
    const created = await cluster.api.list({ group: "app.k8s.io", kind: "Application" }, namespaces[i]);
    expect(
      created.map(({ metadata: { name, labels }, spec: { selector, componentKinds, ...rest } }) => ({
        name,
        labels,
        selector,
        kinds: componentKinds.map(kindName),
        ...rest,
      })),
    ).toEqual(applications);
  }
});

test("the declared rights name resources that exist", async () => {
  const find = await served();
  const { rights } = workflow.create({ settings: workflow.settings.schema.parse({}), env: {} });
  const unknown = rights.flatMap(({ group, resources }) =>
    resources.filter((plural) => !plural.includes("/") && !find({ group, plural })),
  );
  expect(unknown).toEqual(["subscriptions"]);
});
