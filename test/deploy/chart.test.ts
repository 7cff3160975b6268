import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readManifests } from "../../src/kube/manifests.ts";
import { packageFile, VERSION } from "../../src/package.ts";
import { controlPlaneBinaries, executable } from "../../src/testing/binaries.ts";
import { eventually } from "../../src/testing/index.ts";
import { execute } from "../cli/operate/command.ts";
import { channelIn, entriesOf, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { CLI, useCluster } from "../support/cluster.ts";
import { readCase } from "../support/corpus.ts";

const CHART = packageFile("deploy/chart");
const HELM = ["helm", executable(await controlPlaneBinaries(), "helm")].find(
  (path) => spawnSync(path, ["version"]).status === 0,
);
const chapters = Object.values(
  import.meta.glob("../../src/demo/chapters/*.ts", { eager: true, import: "default" }),
).filter(({ machine }) => machine);
const machines = chapters.map(({ machine }) => machine);

test("the chart's rules are the ones that the machines declare", async () => {
  const { stdout } = await execute(process.execPath, [packageFile("deploy/chart-rights.js")]);
  const cure = "Run: node deploy/chart-rights.js > deploy/chart/templates/_rights.tpl";
  expect(readFileSync(join(CHART, "templates/_rights.tpl"), "utf8"), cure).toBe(stdout);
});

test("the chart's default image tag is the package's version", () => {
  expect(readCase(join(CHART, "Chart.yaml")).appVersion).toBe(VERSION);
});

describe.skipIf(!HELM && !process.env.CI)("with Helm", () => {
  const cluster = useCluster({
    install: chapters.flatMap(({ manifests }) => manifests.map((path) => packageFile(path))),
  });

  function helm(args: string[], values = {}) {
    const env = { HOME: cluster.plane.folder, KUBECONFIG: cluster.plane.kubeconfig };
    const input = JSON.stringify({ image: { repository: "example.com/watchkeeper" }, ...values });
    return execute(HELM ?? "helm", [...args, CHART, "-f", "-"], env, input);
  }

  /** There is no kubelet, so this plays one: the pod's arguments, files and token, as a process on loopback. */
  async function installAndRun(namespace: string, values: object) {
    const { api, plane, proxy } = cluster;
    const installed = await helm(["install", "-n", namespace, "watchkeeper"], values);
    expect(installed, installed.stderr).toMatchObject({ code: 0 });
    const named = { namespace, name: "watchkeeper" };
    const pod = (await api.get({ apiVersion: "apps/v1", kind: "StatefulSet", ...named })).spec.template.spec;
    const folder = mkdtempSync(join(plane.folder, "pod-"));
    const { data } = await api.get({ apiVersion: "v1", kind: "ConfigMap", ...named });
    for (const [name, content] of Object.entries(data)) writeFileSync(join(folder, name), content);

    const account = `/api/v1/namespaces/${namespace}/serviceaccounts/${pod.serviceAccountName}`;
    const { body } = await plane.client.request("POST", `${account}/token`, { body: { spec: {} } });
    const env = { KUBECONFIG: join(folder, "kubeconfig"), POD_NAMESPACE: namespace };
    writeFileSync(
      env.KUBECONFIG,
      readFileSync(proxy.kubeconfig, "utf8").replace(plane.token, body.status.token),
    );

    const [{ args, volumeMounts, readinessProbe, livenessProbe }] = pod.containers;
    const local = (arg: string) =>
      volumeMounts
        .reduce((text, { mountPath }) => text.replace(`=${mountPath}/`, `=${folder}/`), arg)
        .replace("0.0.0.0:8080", "127.0.0.1:0");
    const doctor = () => execute(process.execPath, [CLI, "doctor", local(args[1])], env);
    await expect.poll(doctor).toMatchObject({ code: 0 });

    proxy.requests.length = 0;
    const daemon = cluster.spawn([...args.map(local), "--listen=127.0.0.1:0"], env);
    const url = await daemon.url();
    const probes = /"probes":"([^"]+)"/.exec(daemon.log())[1];
    for (const { httpGet } of [readinessProbe, livenessProbe])
      await expect.poll(async () => (await fetch(probes + httpGet.path)).status).toBe(200);
    return { url, metrics: async () => (await fetch(`${probes}/metrics`)).text() };
  }

  const forbidden = () =>
    cluster.proxy.requests
      .filter(({ status }) => status === 403)
      .map(({ method, path }) => `${method} ${path}`);

  test("a release that is limited to a namespace works there, and may not write elsewhere", async () => {
    const namespace = await cluster.namespace();
    await installAndRun(namespace, {
      machines: ["subscription", "routemap", "application"],
      namespaces: [namespace],
    });
    const channel = await cluster.api.create(channelIn(namespace));
    await cluster.api.create(subscriptionIn(namespace, "one"));
    await expect.poll(() => entriesOf(cluster.api, channel)).toHaveLength(1);
    // Such a release is not granted the cluster's CRDs. The engine asks once, then polls discovery.
    expect(forbidden().filter((request) => !request.endsWith("/customresourcedefinitions"))).toEqual([]);

    const account = `--service-account=${namespace}/watchkeeper`;
    const elsewhere = await execute(
      process.execPath,
      [CLI, "doctor", "--machines=routemap", "-ndefault", account],
      {
        KUBECONFIG: cluster.plane.kubeconfig,
      },
    );
    expect(elsewhere.stdout).toContain("May not get, list, watch, patch deployments (apps) in default.");
  });

  test("every machine plays its part of the tour under the chart's ServiceAccount, and is refused nothing", async () => {
    const { api } = cluster;
    await api.createNamespace("knative-eventing");
    // The daemon before this one was killed, and its Leases would overlap until they ran out.
    for (const lease of await api.list({ group: "coordination.k8s.io", kind: "Lease" }))
      if (lease.metadata.name.startsWith("watchkeeper-")) await api.delete(lease);
    const { url, metrics } = await installAndRun("default", { machines });

    const reaches = (machine: string, name: string, state: string) =>
      eventually(async () => {
        const { actors } = await (await fetch(`${url}/api/actors?machine=${machine}&name=${name}`)).json();
        expect(`${actors[0]?.state ?? "deleted"}.`, actors[0]?.reason).toContain(`${state}.`);
        return true;
      });
    for (const { play } of chapters) await play({ api, step: (_, act) => act(), expect: reaches });
    expect(forbidden()).toEqual([]);

    const text = await metrics();
    for (const machine of machines) expect(text).toContain(`watchkeeper_leader{workflow="${machine}"} 1`);
    // The Application store became ready twice.
    expect(text).toContain('watchkeeper_time_to_ready_seconds_count{machine="application"} 2');
    expect(text).toMatch(/^watchkeeper_longest_in_state_seconds\{machine="subscription",state="ready"\} \d/m);
    expect(text.match(/^watchkeeper_.*(billing|checkout|workers|shop).*/gm)).toBeNull();
    for (const page of ["deploy/alerts.yaml", "docs/operations.md"])
      for (const [name] of readFileSync(packageFile(page), "utf8").matchAll(/watchkeeper_\w+/g))
        expect(text, page).toContain(`# TYPE ${name} `);
  });

  test("its pods meet the restricted Pod Security Standard", async () => {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await cluster.api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "strict", labels } });
    const { stdout } = await helm(["template", "--show-only=templates/statefulset.yaml"], {
      machines: ["routemap"],
      persistence: { enabled: false },
    });
    const { spec } = readManifests(stdout, "helm")[0].object.spec.template;
    await cluster.api.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { namespace: "strict", name: "one" },
      spec,
    });
    expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  });

  test.for([[[]], [["shop", "kube-system", "ops"]]])(
    "it grants what `rbac` prints, for the namespaces %j",
    async ([namespaces]) => {
      const chosen = ["subscription", "nodegroup"];
      const grants = ({ stdout }) =>
        readManifests(stdout, "roles")
          .flatMap(({ object: { metadata, rules = [], subjects = [] } }) =>
            [...rules, ...subjects].map((one) =>
              [metadata.name, metadata.namespace, Object.entries(one).sort()].join(),
            ),
          )
          .sort();
      const flags = ["--machines", chosen.join(), "--service-account=ops/watchkeeper"];
      const printed = await execute(process.execPath, [
        CLI,
        "rbac",
        ...flags,
        ...namespaces.map((one) => `-n${one}`),
      ]);
      const rendered = await helm(["template", "-nops", "watchkeeper"], { machines: chosen, namespaces });
      expect(grants(printed).length).toBeGreaterThan(20);
      expect(grants(rendered)).toEqual(grants(printed));
    },
  );

  test.for([
    [{}, "Set machines to a list"],
    [{ machines: "routemap" }, "Set machines to a list"],
    [{ machines: ["routemaps"] }, 'There is no machine "routemaps"'],
    [{ machines: ["routemap"], namespaces: "shop" }, "Set namespaces to a list"],
    [{ machines: ["routemap"], config: { namespaces: ["shop"] } }, "not config.namespaces"],
    [{ machines: ["routemap"], image: {} }, "Set image.repository"],
  ])("the values %j are refused with their cure", async ([values, cure]) => {
    expect((await helm(["template"], values)).stderr).toContain(cure);
  });
});
