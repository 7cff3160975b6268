import { join } from "node:path";
import { expect, test } from "vitest";
import { conditionsOf, controller, dig, fieldsAt, own } from "watchkeeper";
import { eventually } from "watchkeeper/testing";
import greeting from "../../examples/operator/greeting.ts";
import { asWorkflow } from "../../src/engine/define/machine.ts";
import { packageFile } from "../../src/package.ts";
import { tutorialProject } from "../docs/project.ts";
import { useCluster } from "../support/cluster.ts";

const example = (path: string) => packageFile("examples", path);
const cluster = useCluster({
  install: ["crds/routing.yaml", "canary/crd.yaml", "operator/crd.yaml"].map(example),
});
const apiVersion = "examples.watchkeeper.dev/v1";
const daemon = (machines: string, ...flags: string[]) =>
  cluster.spawn(["run", "--machines", machines, "--listen", "127.0.0.1:0", ...flags]);

test("a canary that is killed in a wait resumes at its step and deadline, and so does a standby with no state", async () => {
  const { api, plane, proxy } = cluster;
  const shop = { apiVersion, kind: "Canary", name: "shop" };
  const start = (state: string) =>
    daemon(`routemap,${example("canary/index.ts")}`, "--state", join(plane.folder, state));
  const rollout = async () => fieldsAt(await api.get(shop), "status", "rollout");
  /** Waits for a step's wait to begin, and gives its start. */
  const waitAt = (step: number) =>
    eventually(async () => {
      const now = await rollout();
      return now?.step === step && typeof now.since === "string" && Date.parse(now.since);
    }, 60_000);
  /** Makes the stored wait end soon. A daemon that timed it from its own start would take five minutes. */
  async function shorten(ms: number) {
    const deadline = Date.now() + ms;
    await api.patchStatus(shop, { rollout: { since: new Date(deadline - 300_000).toISOString() } });
    return deadline;
  }
  await api.install(example("canary/shop.yaml"));
  const first = start("a.db");
  await waitAt(1);
  await first.kill("SIGKILL");

  const firstDeadline = await shorten(5000);
  const resumed = start("a.db");
  expect(await waitAt(2)).toBeGreaterThanOrEqual(firstDeadline);
  await start("empty.db").url();
  await resumed.kill("SIGKILL");

  // The Lease runs out in 15 s, so the standby leads before this wait is over.
  const secondDeadline = await shorten(20_000);
  expect(await waitAt(3)).toBeGreaterThanOrEqual(secondDeadline);
  const routed = proxy.writes
    .filter(({ path }) => path.includes("/default/virtualservices"))
    .map(({ body }) => JSON.parse(body).spec.http[0].route[1].weight);
  expect([...new Set(routed)]).toEqual([0, 5, 25, 50]);
  expect(routed).toEqual(routed.toSorted((a, b) => a - b));
});

test("a child is not rewritten for what the server respells or others add, but is for drift and for a new spec", async () => {
  const { api, proxy } = cluster;
  const namespace = await cluster.namespace();
  const kind = { apiVersion: "apps/v1", kind: "Deployment" };
  const labels = { app: "web" };
  const main = {
    name: "main",
    image: "one",
    args: ["a"],
    env: [{ name: "A", value: "" }],
    ports: [{ containerPort: 80 }],
    resources: { limits: { cpu: 0.5 } },
  };
  const template = { metadata: { labels }, spec: { hostNetwork: false, volumes: [], containers: [main] } };
  const web = { metadata: { name: "web" }, spec: { selector: { matchLabels: labels }, template } };
  const machine = controller({
    ...greeting,
    observe: (self, reads) => ({
      observation: {
        self,
        page: own(reads, self, kind, [{ ...web, spec: { ...web.spec, replicas: self.spec!.to.length } }]),
      },
    }),
  });
  const owner = await api.create({
    apiVersion,
    kind: "Greeting",
    metadata: { namespace, name: "a" },
    spec: { to: "a" },
  });
  const running = await cluster.run([asWorkflow(machine)], { namespaces: [namespace] });
  await eventually(async () => conditionsOf((await api.get(owner))?.status)[0]?.status === "True");

  const child = { ...kind, namespace, name: "web" };
  const containers = async () =>
    dig(await api.get(child), "spec", "template", "spec", "containers") as object[];
  const edit = async (change: object) =>
    api.patch(child, {
      spec: {
        template: {
          spec: {
            containers: [
              { ...(await containers())[0], ...change },
              { name: "sidecar", image: "proxy" },
            ],
          },
        },
      },
    });
  await edit({});
  await running.settled();
  expect(proxy.writes.filter(({ path }) => path.includes(`${namespace}/deployments`))).toHaveLength(1);
  await edit({ resources: { limits: { cpu: "2" } } });
  await expect
    .poll(containers)
    .toMatchObject([{ resources: { limits: { cpu: "500m" } } }, { name: "sidecar" }]);
  await edit({ args: ["a", "b"] });
  await expect.poll(containers).toMatchObject([{ args: ["a"] }, { name: "sidecar" }]);
  await api.patch(owner, { spec: { to: "abc" } });
  await expect.poll(async () => dig(await api.get(child), "spec", "replicas")).toBe(3);
  await running.reaches("greeting", "a", "ready");
});

test("a dry run beside a rival takes no Lease, writes nothing, and says only what it would change", async () => {
  const { api, proxy, plane } = cluster;
  const namespace = await cluster.namespace();
  const greet = (name: string) =>
    api.create({ apiVersion, kind: "Greeting", metadata: { namespace, name }, spec: { to: name } });
  const rival = controller({
    ...greeting,
    observe: (self, reads) =>
      greeting.observe({ ...self, spec: { to: self.name === "same" ? "same" : "rival" } }, reads, undefined),
  });
  await Promise.all(["same", "other"].map(greet));
  const running = await cluster.run([asWorkflow(rival)], {
    namespaces: [namespace],
    kubeconfig: plane.kubeconfig,
  });
  await running.settled();

  const before = proxy.requests.length;
  const dry = daemon(example("operator/greeting.ts"), "--dry-run", "-n", namespace);
  const url = await dry.url();
  const states = async () =>
    (await (await fetch(`${url}/api/actors`)).json()).actors.map(({ state }) => state);
  await expect.poll(states).toEqual(["pending.writing", "ready"]);
  const said = await eventually(() => dry.log().match(/.*would write.*/g) ?? undefined);
  expect(said.map((line) => JSON.parse(line))).toMatchObject([
    { target: `ConfigMap ${namespace}/other`, body: expect.stringContaining("Hi, other!") },
  ]);
  await dry.kill("SIGTERM");
  expect(proxy.requests.slice(before).filter(({ method }) => method !== "GET")).toEqual([]);
});

test("the testing page's example starts the daemon from its own program", async () => {
  const { code, stdout, stderr } = await tutorialProject().run("jiti real.test.ts");
  expect(code, stdout + stderr).toBe(0);
});
