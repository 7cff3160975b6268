import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../../src/package.ts";
import subscription from "../../../machines/subscription/index.ts";
import { Shop } from "../../machines/routemap/fixtures.ts";
import { channelIn, entriesOf, OWN_CRDS, subscriptionIn } from "../../machines/subscription/fixtures.ts";
import { CLI, useCluster } from "../../support/cluster.ts";
import { execute } from "./command.ts";

const OURS = "subscriptions.messaging.knative.dev";
const KNATIVE_LEASE = "controller.knative.dev.eventing.pkg.reconciler.subscription.reconciler.00-of-01";

const cluster = useCluster({ install: [OWN_CRDS] });

const watchkeeper = (line: string, kubeconfig = cluster.proxy.kubeconfig) =>
  execute(process.execPath, [CLI, ...line.split(" ")], { KUBECONFIG: kubeconfig });

function shell(line: string, input?: string) {
  const { binaries, kubeconfig, folder } = cluster.plane;
  const env = { PATH: binaries + delimiter + process.env.PATH, KUBECONFIG: kubeconfig, HOME: folder };
  return execute("sh", ["-c", line], env, input);
}

const finalizersOf = async (object) => (await cluster.api.get(object))?.metadata.finalizers;

async function held(namespace: string, name: string, finalizers = [OURS]) {
  const manifest = subscriptionIn(namespace, name);
  return cluster.api.create({ ...manifest, metadata: { ...manifest.metadata, finalizers } });
}

async function lease(namespace: string, name: string, holderIdentity: string, leaseDurationSeconds: number) {
  // A clock that is years behind ours.
  const spec = { holderIdentity, leaseDurationSeconds, renewTime: "2020-01-01T00:00:00.000000Z" };
  const created = await cluster.api.create({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { namespace, name },
    spec,
  });
  onTestFinished(() => cluster.api.delete(created));
  return created;
}

function keepRenewing(object) {
  let tick = 0;
  const renewTime = () => `2020-01-01T00:00:01.${String(tick++).padStart(6, "0")}Z`;
  const timer = setInterval(
    () => void cluster.api.patch(object, { spec: { renewTime: renewTime() } }).catch(() => {}),
    300,
  );
  onTestFinished(() => clearInterval(timer));
}

async function workload(namespace: string, name: string, container = {}) {
  const labels = { name };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name, image: "example.com/app", ...container }] },
  };
  const created = await cluster.api.create({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name },
    spec: { selector: { matchLabels: labels }, template },
  });
  onTestFinished(() => cluster.api.delete(created));
  return created;
}

/** Options for a Knative that is installed in a namespace of its own, so that other tests do not see it. */
function knativeIn(systemNamespace: string) {
  const path = join(cluster.plane.folder, `${systemNamespace}.yaml`);
  writeFileSync(path, JSON.stringify({ machines: ["subscription"], subscriptions: { systemNamespace } }));
  return `--config ${path}`;
}

describe("doctor", () => {
  test("names the rights that an account lacks, until what rbac prints is applied", async () => {
    const namespace = await cluster.namespace();
    const options = `--machines subscription -n ${namespace} --service-account ${namespace}/daemon`;
    const before = await watchkeeper(`doctor ${options}`);
    expect(before.code).toBe(1);
    expect(before.stdout).toContain(
      `May not patch subscriptions/status (messaging.knative.dev) in ${namespace}.`,
    );
    expect(before.stdout).toMatch(/note +rights: May not create events .*no Events are recorded/);

    await shell("kubectl apply -f -", (await watchkeeper(`rbac ${options}`)).stdout);
    await expect
      .poll(() => watchkeeper(`doctor ${options}`))
      .toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/ok +rights/),
      });
  });

  test("finds a missing CRD and a rival, but not one that is scaled to zero", async () => {
    const namespace = await cluster.namespace();
    await workload(namespace, "iter8", { command: ["/bin/iter8"], args: ["controllers", "-l", "info"] });
    const stopped = await workload(namespace, "manager", { image: "example.com/kube-app-manager:v0.8.3" });
    await cluster.api.patch(stopped, { spec: { replicas: 0 } });
    const { code, stdout } = await watchkeeper("doctor --machines routemap,application,nodegroup");
    expect(stdout).toMatch(
      /problem +kinds: Application.app.k8s.io\S* is not served.\n +Fix: Install its CRD/,
    );
    expect(stdout).toMatch(/problem +kinds: NodeGroup/);
    expect(stdout).toMatch(new RegExp(`problem +rivals: .* runs as Deployment ${namespace}/iter8.`));
    expect([code, stdout.trim().split("\n").at(-1)]).toEqual([1, "3 problems found."]);
  });

  test("gives a command that removes leaked entries and no others, and writes nothing itself", async () => {
    const namespace = await cluster.namespace();
    const living = { uid: (await cluster.api.create(subscriptionIn(namespace, "living"))).metadata.uid };
    const foreign = [{ uid: "it's $(mine)" }, { subscriberUri: "http://example.com" }];
    const subscribers = [{ uid: randomUUID() }, living, { uid: randomUUID() }, ...foreign];
    const channel = await cluster.api.create(channelIn(namespace, "ch", { subscribers }));
    const doctor = `doctor --machines subscription -n ${namespace}`;
    const { code, stdout } = await watchkeeper(doctor);
    expect(code).toBe(1);
    expect(cluster.proxy.writes.filter(({ path }) => !path.endsWith("accessreviews"))).toEqual([]);

    const [fix] = /kubectl patch .*/.exec(stdout);
    expect((await shell(fix)).code).toBe(0);
    expect((await shell(fix)).code).toBe(1);
    expect(await entriesOf(cluster.api, channel)).toEqual([living, ...foreign]);
    expect((await watchkeeper(doctor)).code).toBe(0);
  });

  test("does not pass a check that it may not make", async () => {
    const { stdout } = await watchkeeper(
      "doctor --machines routemap",
      cluster.plane.writeKubeconfig({ as: "nobody" }),
    );
    expect(stdout).toMatch(/rivals: Not checked. Cannot watch Deployment/);
  });
});

describe("release", () => {
  test("lists first, refuses while a daemon leads, then removes our finalizers alone", async () => {
    const [namespace, other] = [await cluster.namespace(), await cluster.namespace()];
    const daemon = await cluster.run([subscription], {
      namespaces: [namespace],
      kubeconfig: cluster.plane.kubeconfig,
    });
    const shared = await held(namespace, "shared", ["example.com/backup", OURS, "subscription-controller"]);
    const [stuck, outside] = [await held(namespace, "stuck"), await held(other, "outside")];
    await daemon.settled();
    const release = `release --machines subscription -n ${namespace}`;

    expect((await watchkeeper(release)).stdout).toContain(`Subscription ${namespace}/stuck: ${OURS}\n`);
    const everywhere = await watchkeeper("release --machines subscription --yes");
    expect(everywhere.stderr).toContain(
      `holds the Lease ${namespace}/watchkeeper-subscription. Stop that daemon`,
    );
    expect([everywhere.code, await finalizersOf(stuck)]).toEqual([2, [OURS]]);

    await daemon.stop();
    await cluster.api.delete(stuck);
    expect(await watchkeeper(`${release} --yes`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/stuck: .*being deleted.*Released 2 of 2/s),
    });
    expect(await Promise.all([shared, outside].map(finalizersOf))).toEqual([["example.com/backup"], [OURS]]);
    expect(await cluster.api.get(stuck)).toBeUndefined();
  });

  test("outwaits a dead daemon's Lease, and keeps a finalizer that is added meanwhile", async () => {
    const namespace = await cluster.namespace();
    const object = await held(namespace, "one");
    await lease("kube-system", "watchkeeper-subscription", "dead", 1);
    const lift = cluster.intercept(async ({ isWrite }) => {
      if (!isWrite) return;
      lift();
      await cluster.api.patch(object, { metadata: { finalizers: [OURS, "example.com/late"] } });
    });
    expect((await watchkeeper(`release --machines subscription -n ${namespace} --yes`)).code).toBe(0);
    expect(await finalizersOf(object)).toEqual(["example.com/late"]);
  });

  test("leaves Knative its finalizers while it runs or holds its Lease, whatever its clock says", async () => {
    const namespace = await cluster.namespace();
    const [object, options] = [await held(namespace, "one"), knativeIn(namespace)];
    await workload(namespace, "eventing-controller");
    expect((await watchkeeper(`release ${options} --yes`)).stderr).toContain("Knative's controller runs as");

    keepRenewing(await lease(namespace, KNATIVE_LEASE, "eventing-controller-1", 60));
    const [forced, doctor] = await Promise.all([
      watchkeeper(`release ${options} --yes --ignore-workloads`),
      watchkeeper(`doctor ${options}`),
    ]);
    expect(forced.stderr).toContain("Nothing was released. eventing-controller-1 holds the Lease");
    expect(doctor.stdout).toMatch(/problem +leases: eventing-controller-1 holds the Lease/);
    expect(await finalizersOf(object)).toEqual([OURS]);
  });

  test("finds a version that has lost its label, and leaves it to Iter8 unless told otherwise", async () => {
    const shop = new Shop(cluster.api, await cluster.namespace());
    const object = await shop.create(shop.configMap(), { finalizers: ["iter8.tools/finalizer"] });
    await workload("default", "iter8", { command: ["/bin/iter8", "controllers"] });
    const release = `release --machines routemap -n ${shop.namespace} --yes`;
    expect((await watchkeeper(release)).stderr).toContain("runs as Deployment default/iter8");
    expect((await watchkeeper(`${release} --ignore-workloads`)).stdout).toContain("Released 1 of 1.");
    expect(await finalizersOf(object)).toBeUndefined();
  });

  test("ends at the first refusal, while it is still checking another machine", async () => {
    const namespace = await cluster.namespace();
    const shop = new Shop(cluster.api, namespace);
    await Promise.all([
      held(namespace, "one"),
      shop.create(shop.configMap(), { finalizers: ["iter8.tools/finalizer"] }),
    ]);
    keepRenewing(await lease(namespace, "watchkeeper-routemap", "alive", 60));
    await lease(namespace, "watchkeeper-subscription", "dead", 5);
    expect(await watchkeeper(`release --machines routemap,subscription -n ${namespace} --yes`)).toMatchObject(
      {
        code: 2,
        stderr: expect.stringContaining("alive holds the Lease"),
      },
    );
  });

  test("writes nothing if it cannot see the Leases, and fails if a write is refused", async () => {
    const namespace = await cluster.namespace();
    const object = await held(namespace, "one");
    const release = `release --machines subscription -n ${namespace} --yes`;
    const lift = cluster.intercept(({ path }) => (path.endsWith("/leases") ? { status: 403 } : undefined));
    expect((await watchkeeper(release)).stderr).toContain("Nothing was released. Cannot watch Lease");
    lift();
    cluster.intercept(({ isWrite }) =>
      isWrite ? { status: 403, message: "the webhook says no" } : undefined,
    );
    expect(await watchkeeper(release)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("one: the webhook says no\nReleased 0 of 1."),
    });
    expect(await finalizersOf(object)).toEqual([OURS]);
  });
});

test("rbac prints the rights that a user's own machine declares", async () => {
  const path = join(cluster.plane.folder, "mine.ts");
  const rights = [{ group: "example.com", resources: ["widgets"], verbs: ["watch"] }];
  writeFileSync(
    path,
    `import greeting from ${JSON.stringify(packageFile("examples/operator/greeting.ts"))};
     export default { name: "mine", create: () => ({ controllers: [greeting], rights: ${JSON.stringify(rights)} }) };`,
  );
  const { stdout } = await watchkeeper(`rbac --machines ${path} -n shop`);
  expect(stdout).toMatch(/kind: Role\n.*namespace: shop\n.*resources: \[widgets\].*\[watchkeeper-mine\]/s);
  expect(stdout).not.toContain("ClusterRole");
  expect((await watchkeeper(`rbac --machines ${path} --service-account mine`)).stderr).toContain(
    "NAMESPACE/NAME",
  );
});
