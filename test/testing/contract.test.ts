// What the engine relies on in an API server, asked of the real one and of the embedded one.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startControlPlane, TestApi, type ControlPlane } from "watchkeeper/testing";
import { APPLY_PATCH, Client, MERGE_PATCH, metadataOnly } from "../../src/kube/client.ts";
import { discover } from "../../src/kube/discovery.ts";
import { BUILT_IN_KINDS } from "../../src/testing/embedded/kinds.ts";
import { EmbeddedNetwork } from "../../src/testing/embedded/network.ts";
import { EmbeddedServer } from "../../src/testing/embedded/server.ts";
import { systemClock } from "../../src/time/clock.ts";

const WIDGET = { apiVersion: "test.example.com/v1", kind: "Widget" };
const OTHER_UID = "00000000-0000-0000-0000-000000000000";
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const status = { type: "object", properties: { phase: { type: "string" }, note: { type: "string" } } };
const spec = { ...open, properties: { size: { type: "integer", default: 1 } } };
const version = {
  served: true,
  subresources: { status: {} },
  schema: { openAPIV3Schema: { type: "object", properties: { spec, status } } },
};
const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.test.example.com" },
  spec: {
    group: "test.example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      { ...version, name: "v1beta1", storage: false },
      { ...version, name: "v1", storage: true },
    ],
  },
};

describe.each(["real", "embedded"])("the %s server", (which) => {
  let plane: ControlPlane | undefined;
  let api: TestApi;
  let namespaces = 0;
  beforeAll(async () => {
    plane = which === "real" ? await startControlPlane() : undefined;
    api =
      plane?.api ??
      new TestApi(new Client(new EmbeddedNetwork(new EmbeddedServer(systemClock), systemClock)));
    await api.create(crd);
    await api.list(WIDGET);
  });
  afterAll(() => plane?.stop());

  // oxlint-disable-next-line typescript/no-explicit-any -- replies have no types
  const send = (...request: Parameters<Client["request"]>): Promise<{ status: number; body: any }> =>
    api.client.request(...request).catch((error) => error);

  /** One object, called `a`, in a namespace of its own. */
  async function subject(type = WIDGET, plural = "widgets") {
    const namespace = await api.createNamespace(`test-${++namespaces}`);
    const root = type.apiVersion === "v1" ? "/api" : "/apis";
    const all = `${root}/${type.apiVersion}/namespaces/${namespace}/${plural}`;
    const whole = ({ metadata = {}, ...rest }) => ({
      ...type,
      ...rest,
      metadata: { name: "a", ...metadata },
    });
    return {
      all,
      create: (body = {}) => send("POST", all, { body: whole(body) }),
      get: () => send("GET", `${all}/a`),
      patch: (body: object, sub = "") =>
        send("PATCH", `${all}/a${sub}`, {
          body,
          contentType: MERGE_PATCH,
          query: { fieldManager: "patcher" },
        }),
      apply: (body: object, fieldManager = "us", force = true) =>
        send("PATCH", `${all}/a`, {
          body: whole(body),
          contentType: APPLY_PATCH,
          query: { fieldManager, force },
        }),
      delete: (body = {}) => send("DELETE", `${all}/a`, { body }),
    };
  }

  async function watch(path: string, query = {}, accept?: string) {
    const { resourceVersion } = (await send("GET", path)).body.metadata;
    // oxlint-disable-next-line typescript/no-explicit-any -- replies have no types
    const events: any[] = [];
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const stream = { opened() {}, line: (line: string) => void events.push(JSON.parse(line)) };
    void send("GET", path, {
      query: { watch: true, resourceVersion, ...query },
      accept,
      stream,
      signal: stop.signal,
    });
    return async (count: number) => {
      await expect.poll(() => events.length).toBe(count);
      return events;
    };
  }

  test("discovery gives each kind's plural, scope and status subresource, and the preferred version", async () => {
    const catalog = await discover(api.client);
    for (const { apiVersion, kind, plural, namespaced, subresources } of BUILT_IN_KINDS) {
      const found = catalog.find({ apiVersion, kind });
      expect(found).toMatchObject({ resource: { plural, namespaced } });
      expect(
        found.state === "served" && found.resource.subresources.filter((name) => name === "status"),
      ).toEqual(subresources);
    }
    expect(catalog.find({ group: "test.example.com", kind: "Widget" })).toMatchObject({ resource: WIDGET });
    expect(catalog.find({ group: "none.example.com", kind: "Widget" }).state).toBe("unserved");
  });

  test("a create needs a free, valid name and a namespace that exists", async () => {
    const a = await subject();
    expect(await a.create()).toMatchObject({ status: 201, body: { metadata: { generation: 1 } } });
    expect((await a.create()).status).toBe(409);
    expect((await a.create({ metadata: { name: "No_Good" } })).status).toBe(422);
    expect(
      (await send("POST", "/api/v1/namespaces/none/configmaps", { body: { metadata: { name: "a" } } }))
        .status,
    ).toBe(404);
    expect((await send("GET", "/apis/none.example.com/v1/widgets")).status).toBe(404);
  });

  test("a CRD's schema prunes and defaults, and its versions share their objects", async () => {
    const a = await subject();
    await a.create({ spec: { free: true }, stray: 1 });
    await a.patch({ status: { phase: "up", stray: 1 } }, "/status");
    const { metadata: _, ...content } = (await send("GET", `${a.all.replace("v1", "v1beta1")}/a`)).body;
    expect(content).toEqual({
      apiVersion: "test.example.com/v1beta1",
      kind: "Widget",
      spec: { free: true, size: 1 },
      status: { phase: "up" },
    });
  });

  test("generation counts changes to the spec alone, and a ConfigMap has none", async () => {
    const a = await subject();
    await a.create({ spec: { size: 1 } });
    await a.patch({ metadata: { labels: { a: "b" } } });
    expect((await a.patch({ status: { phase: "up" } }, "/status")).body.metadata.generation).toBe(1);
    expect((await a.patch({ spec: { size: 2 } })).body.metadata.generation).toBe(2);
    const map = await subject({ apiVersion: "v1", kind: "ConfigMap" }, "configmaps");
    expect((await map.create({ data: { a: "b" } })).body.metadata.generation).toBeUndefined();
    expect((await map.patch({ status: {} }, "/status")).status).toBe(404);
  });

  test("status is written through its subresource, and nothing else is", async () => {
    const a = await subject();
    expect((await a.create({ spec: {}, status: { phase: "up" } })).body.status).toBeUndefined();
    expect((await a.patch({ status: { phase: "up" } })).body.status).toBeUndefined();
    const metadata = { uid: OTHER_UID, labels: { a: "b" } };
    const { body } = await a.patch(
      { metadata, spec: { size: 9 }, status: { phase: "up", note: "x" } },
      "/status",
    );
    expect([body.metadata.labels, body.spec, body.status.phase]).toEqual([undefined, { size: 1 }, "up"]);
    expect((await a.patch({ status: { note: null } }, "/status")).body.status).toEqual({ phase: "up" });
  });

  test("a write that changes nothing keeps the version", async () => {
    const a = await subject();
    const { resourceVersion } = (await a.apply({ spec: { list: [1] } })).body.metadata;
    expect((await a.apply({ spec: { list: [1] } })).body.metadata.resourceVersion).toBe(resourceVersion);
    expect((await a.patch({ spec: { size: 1 } })).body.metadata.resourceVersion).toBe(resourceVersion);
  });

  test("a stale version is 409, and a wrong uid 422, or 409 in a delete", async () => {
    const a = await subject();
    const { resourceVersion } = (await a.create({ spec: {} })).body.metadata;
    await a.patch({ spec: { size: 2 } });
    const statuses = [];
    for (const metadata of [{ resourceVersion }, { uid: OTHER_UID }]) {
      statuses.push((await a.patch({ metadata })).status, (await a.apply({ metadata })).status);
      statuses.push((await a.delete({ preconditions: metadata })).status);
    }
    expect(statuses).toEqual([409, 409, 409, 422, 422, 409]);
    expect((await a.patch({ metadata: { resourceVersion }, status: {} }, "/status")).status).toBe(409);
  });

  test("only an apply without a uid brings back a deleted object, whatever version it names", async () => {
    const a = await subject();
    const { uid } = (await a.create()).body.metadata;
    expect((await a.delete()).body.kind).toBe("Status");
    expect([(await a.patch({})).status, (await a.delete()).status]).toEqual([404, 404]);
    expect((await a.apply({ metadata: { uid } })).status).toBe(409);
    const again = await a.apply({ metadata: { resourceVersion: "1" } });
    expect([again.status, again.body.metadata.uid === uid]).toEqual([201, false]);
    expect((await a.apply({ metadata: { resourceVersion: "1" } })).status).toBe(409);
  });

  test("apply drops what it no longer names, keeps others' fields, and takes theirs only by force", async () => {
    const a = await subject();
    await a.apply({
      metadata: { finalizers: ["example.com/ours"] },
      spec: { dropped: { a: 1 }, shared: 1, list: [1, 2] },
    });
    await a.apply({ metadata: { finalizers: ["example.com/theirs"] }, spec: { shared: 1 } }, "them");
    await a.patch({ spec: { theirs: 1, list: [3] } });
    expect((await a.apply({ spec: { list: [1] } }, "us", false)).status).toBe(409);
    const { body } = await a.apply({ spec: { list: [1] } });
    expect(body.spec).toEqual({ shared: 1, theirs: 1, list: [1], size: 1 });
    expect(body.metadata.finalizers).toEqual(["example.com/theirs"]);
    expect(body.metadata.managedFields.map(({ manager }: { manager: string }) => manager).sort()).toEqual([
      "patcher",
      "them",
      "us",
    ]);
  });

  test("apply merges a Deployment's containers by name", async () => {
    const a = await subject({ apiVersion: "apps/v1", kind: "Deployment" }, "deployments");
    const labels = { app: "a" };
    const running = (name: string, image: string) => ({
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name, image }] } },
      },
    });
    await a.apply(running("main", "one"));
    await a.apply(running("sidecar", "proxy"), "them");
    const { body } = await a.apply(running("main", "two"));
    expect(body.spec.template.spec.containers).toMatchObject([{ image: "two" }, { image: "proxy" }]);
    expect(body.metadata.generation).toBe(3);
  });

  test("a Secret's stringData becomes data", async () => {
    const a = await subject({ apiVersion: "v1", kind: "Secret" }, "secrets");
    const { body } = await a.create({ stringData: { a: "é" } });
    expect([body.data, body.stringData]).toEqual([{ a: "w6k=" }, undefined]);
  });

  test("finalizers hold a deleted object, none can be added, and removing the last ends it", async () => {
    const a = await subject();
    await a.create({ metadata: { finalizers: ["example.com/a"] } });
    const events = await watch(a.all);
    const { metadata } = (await a.delete()).body;
    expect(metadata).toMatchObject({
      generation: 2,
      deletionTimestamp: expect.any(String),
      deletionGracePeriodSeconds: 0,
    });
    expect((await a.patch({ metadata: { finalizers: ["example.com/a", "example.com/b"] } })).status).toBe(
      422,
    );
    const last = (await a.patch({ metadata: { finalizers: null } })).body.metadata;
    expect([last.resourceVersion, last.finalizers]).toEqual([metadata.resourceVersion, undefined]);
    expect((await a.get()).status).toBe(404);
    expect((await events(2))[1]).toMatchObject({
      type: "DELETED",
      object: { metadata: { finalizers: ["example.com/a"] } },
    });
  });

  test("lists are in order of name, and select by label and by name", async () => {
    const a = await subject();
    for (const name of ["c", "a", "b"])
      await a.create({ metadata: { name, labels: { odd: String(name !== "b") } } });
    const names = async (query: object) =>
      (await send("GET", a.all, { query: { ...query } })).body.items.map(
        ({ metadata }: { metadata: { name: string } }) => metadata.name,
      );
    expect(await names({})).toEqual(["a", "b", "c"]);
    expect(await names({ labelSelector: "odd=true" })).toEqual(["a", "c"]);
    expect(await names({ fieldSelector: "metadata.name=b" })).toEqual(["b"]);
  });

  test("an object that stops matching a watch arrives as deleted, with its old labels and a new version", async () => {
    const a = await subject();
    const events = await watch(a.all, { labelSelector: "on=yes" });
    await a.create();
    await a.patch({ metadata: { labels: { on: "yes" } } });
    await a.patch({ spec: { size: 2 } });
    const { resourceVersion } = (await a.patch({ metadata: { labels: null } })).body.metadata;
    expect(await events(3)).toMatchObject([
      { type: "ADDED" },
      { type: "MODIFIED" },
      { type: "DELETED", object: { metadata: { labels: { on: "yes" }, resourceVersion } } },
    ]);
  });

  test("metadata-only lists and watches carry nothing else", async () => {
    const a = await subject();
    const events = await watch(a.all, {}, metadataOnly("PartialObjectMetadata"));
    const { metadata } = (await a.create({ spec: {} })).body;
    const partial = { apiVersion: "meta.k8s.io/v1", kind: "PartialObjectMetadata", metadata };
    expect((await events(1))[0].object).toEqual(partial);
    expect(
      (await send("GET", a.all, { accept: metadataOnly("PartialObjectMetadataList") })).body.items,
    ).toEqual([partial]);
  });
});
