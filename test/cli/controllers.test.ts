import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { readManifests } from "../../src/kube/manifests.ts";
import { packageFile } from "../../src/package.ts";
import { eventually } from "../../src/testing/index.ts";
import { FINALIZER, Shop, version } from "../machines/routemap/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { corpusFile, hasCorpus, readCase } from "../support/corpus.ts";

const cluster = useCluster({
  install: [hasCorpus ? corpusFile("routemap/crds.yaml") : packageFile("examples/crds/routing.yaml")],
});

const controllers = (env: NodeJS.ProcessEnv) =>
  cluster.spawn(["controllers", "-l", "info", "--abn-listen", "127.0.0.1:0"], env);

/** Speaks the wire format itself, so that the test does not share the server's idea of it. */
async function abnClient(daemon: ReturnType<typeof controllers>) {
  const address = await eventually(() => /"abn":"([^"]+)"/.exec(daemon.log())?.[1]);
  const client = new Client(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  onTestFinished(() => client.close());
  const same = (bytes: Buffer) => bytes;
  return (method: string, ...fields: string[]) => {
    const request = Buffer.from(
      fields.flatMap((text, i) => [((i + 1) << 3) | 2, text.length, ...Buffer.from(text)]),
    );
    return new Promise<number[]>((resolve, reject) =>
      client.makeUnaryRequest(`/main.ABN/${method}`, same, same, request, (error, reply) =>
        error ? reject(error) : resolve([...reply!]),
      ),
    );
  };
}

test("only the pod that ends in -0 writes, and every replica sends a user to the same version", async () => {
  const shop = new Shop(cluster.api, await cluster.namespace());
  await Promise.all([shop.deploy("v0"), shop.deploy("v1")]);
  await shop.routemap({ versions: [version("v0", 70), version("v1", 30)] }, "shop-routemap");
  const env = { POD_NAMESPACE: shop.namespace, METRICS_DIR: join(cluster.plane.folder, "metrics") };
  const application = `${shop.namespace}/shop`;
  const lookUp = (call) =>
    eventually(() =>
      Promise.all(
        Array.from({ length: 40 }, async (_, i) => (await call("Lookup", application, `u${i}`))[1] ?? 0),
      ),
    );

  const follower = await abnClient(controllers({ ...env, POD_NAME: "iter8-10" }));
  const answers = await lookUp(follower);
  expect(new Set(answers)).toEqual(new Set([0, 1]));
  expect(cluster.proxy.writes).toEqual([]);

  const leader = controllers({ ...env, POD_NAME: "iter8-0" });
  await shop.routes([70, 30], "shop-routemap");
  const call = await abnClient(leader);
  expect(await lookUp(call)).toEqual(answers);
  expect(await call("WriteMetric", "latency", "12.5", application, "u0")).toEqual([]);
  await expect(call("Lookup", application, "")).rejects.toMatchObject({
    code: 2,
    details: "The user is empty.",
  });
  await expect(call("WriteMetric", "latency", "fast", application, "u0")).rejects.toMatchObject({ code: 2 });
  await leader.kill("SIGTERM");
  expect(leader.child.exitCode).toBe(0);

  const restarted = controllers({ ...env, POD_NAME: "iter8-0" });
  expect(await lookUp(await abnClient(restarted))).toEqual(answers);
  const { versions } = await (await fetch(`${await restarted.url()}/api/abn/${application}`)).json();
  expect(versions[0].users + versions[1].users).toBe(40);
  expect(versions[answers[0]].metrics).toMatchObject([{ name: "latency", count: 1, mean: 12.5 }]);
  expect(cluster.proxy.requests.filter(({ path }) => path.includes("/leases"))).toEqual([]);
});

test("routing runs without usable storage or a metrics configuration", async () => {
  const shop = new Shop(cluster.api, await cluster.namespace());
  const METRICS_DIR = join(cluster.plane.kubeconfig, "below-a-file");
  const daemon = controllers({ POD_NAMESPACE: shop.namespace, METRICS_DIR, METRICS_CONFIG_FILE: "/absent" });
  await shop.open();
  expect(daemon.log()).toContain("state is kept in memory");
});

test("it exits, naming the cause, without a namespace or with a malformed resync", async () => {
  const CONFIG_FILE = join(cluster.plane.folder, "bad.yaml");
  writeFileSync(CONFIG_FILE, "defaultResync: soon");
  for (const [env, cause] of [
    [{}, "POD_NAMESPACE"],
    [{ CONFIG_FILE }, "defaultResync"],
  ] as const) {
    const daemon = controllers(env);
    await eventually(() => daemon.child.exitCode === 2 && daemon.log().includes(cause));
  }
});

// oxlint-disable-next-line typescript/no-explicit-any -- manifests have no types
const objectsIn = (path: string): any[] =>
  readManifests(readFileSync(path), path).map(({ object }) => object);

test.runIf(hasCorpus)(
  "each of Iter8's releases converges with the rights that its chart grants",
  async () => {
    const { api, plane } = cluster;
    const shop = new Shop(api, "default");
    for (const object of objectsIn(corpusFile("routemap/controller/install.yaml")))
      if (object.kind.startsWith("Role")) await api.create(object);
    controllers({
      KUBECONFIG: plane.writeKubeconfig({ as: "system:serviceaccount:default:iter8" }),
      CONFIG_FILE: corpusFile("routemap/controller/config.yaml"),
      POD_NAME: "iter8-0",
      POD_NAMESPACE: "default",
    });
    const conditions = ["Available", "Ready"].map((type) => ({ type, status: "True" }));
    const releases = readdirSync(corpusFile("routemap/releases"));
    let compared = 0;
    for (const release of releases) {
      const file = (name: string) => corpusFile("routemap/releases", release, name);
      const objects = objectsIn(file("manifests.yaml"));
      const { name } = objects.find(({ data }) => data?.strSpec).metadata;
      const workloads = objects.filter(({ kind }) => ["Deployment", "InferenceService"].includes(kind));
      for (const object of objects)
        await api.create(workloads.includes(object) ? { ...object, status: { conditions } } : object);

      // The chart lists a ConfigMap for a mirror's version 0, and never creates it.
      const mirror = release.includes("mirror");
      const { weights } = await eventually(async () => {
        const status = await shop.reports(mirror ? "ready.someVersions" : "ready.allVersions", {}, name);
        return status.versions.slice(1).every(({ available }) => available) && status;
      });
      if (release === "deployment-istio.mirror") expect(weights).toEqual([0, 50]);
      const rows = release.endsWith(".none") ? [] : readCase(file("expected.json"));
      for (const { object } of rows.slice(0, 1))
        expect((await api.get(object))?.metadata.ownerReferences, release).toMatchObject([{ name }]);
      // Not every release has a recorded output for its healthy weights.
      for (const { object } of rows.filter((row) => `${row.weights}` === `${weights}`)) {
        expect((await api.get(object))!.spec, release).toEqual(object.spec);
        compared++;
      }
      for (const workload of workloads)
        await eventually(async () => (await api.get(workload))!.metadata.finalizers?.includes(FINALIZER));

      const all = [...objects, ...rows.slice(0, 1).map(({ object }) => object)];
      await api.delete(shop.configMap(name));
      await eventually(async () =>
        (await Promise.all(objects.map((object) => api.get(object)))).every(
          (found) => !found?.metadata.finalizers,
        ),
      );
      for (const object of all) await api.delete(object);
    }
    expect([releases.length, compared]).toEqual([19, 9]);
  },
);
