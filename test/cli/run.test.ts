import { execFile } from "node:child_process";
import diagnostics from "node:diagnostics_channel";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/cli/connect.ts";
import { readManifests } from "../../src/kube/manifests.ts";
import { channelIn, OWN_CRDS, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { CLI, useCluster } from "../support/cluster.ts";

const cluster = useCluster();
let files = 0;
const scratch = (content?: string) => {
  const path = join(cluster.plane.folder, `scratch-${files++}`);
  if (content !== undefined) writeFileSync(path, content);
  return path;
};
const run = (...more: string[]) => [
  "run",
  "--machines",
  "subscription",
  "--listen",
  "127.0.0.1:0",
  "--state",
  scratch(),
  ...more,
];

async function failure(args: string[]) {
  const env = { KUBECONFIG: cluster.plane.kubeconfig };
  const { code, stderr } = await promisify(execFile)(process.execPath, [CLI, ...args], { env }).catch(
    (error) => error,
  );
  expect([code, stderr.trim().split("\n").length], stderr).toEqual([2, 1]);
  return stderr;
}

async function openPort() {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return server.address().port;
}

describe("run stops with one line that names the cause", () => {
  test.for([
    ["machines: [subscription]\nlisten: 8080", /listen: .*string/],
    ["machines: [subscription]\nloglevel: debug", /no setting "loglevel"/],
    ["machines: [subscription]\nsubscriptions: { system: x }", /subscriptions: .*"system"/],
    ["machines: [subscriptions]", /no machine "subscriptions".*subscription/],
    ["machines: [subscription\n", /scratch-\d+:2:1/],
    ["# nothing", /machines: name the machines to run/],
  ])("for the configuration %j", async ([text, message]) => {
    expect(await failure(["run", "--config", scratch(text)])).toMatch(message);
  });

  test("for an unreachable server", async () => {
    const kubeconfig = cluster.plane.writeKubeconfig({ server: `https://127.0.0.1:${await openPort()}` });
    expect(await failure(run("--kubeconfig", kubeconfig))).toMatch(/Cannot reach the cluster.*--kubeconfig/);
  });

  test("for a port in use", async () => {
    expect(await failure(run("--listen", `127.0.0.1:${await openPort()}`))).toMatch(
      /the port is in use.*--listen/,
    );
  });

  test("for a state file in use", async () => {
    const args = run();
    await cluster.spawn(args).url();
    expect(await failure(args)).toMatch(/another process is using it.*--state/);
  });
});

test("a daemon says which CRD or right it lacks, serves its actors and metrics once it has them, and exits cleanly", async () => {
  const { api, plane } = cluster;
  const namespace = await cluster.namespace();
  const daemon = cluster.spawn(
    run("-n", namespace, "--kubeconfig", plane.writeKubeconfig({ as: "limited" })),
  );
  const url = await daemon.url();
  const text = async (path: string) =>
    fetch(url + path).then(async (reply) => `${reply.status} ${await reply.text()}`);
  const json = async (query: string) => (await fetch(`${url}/api/actors?${query}`)).json();

  await expect.poll(() => text("/readyz")).toMatch(/^503 Subscription.* is not served. Install its CRD/);
  expect(await text("/healthz")).toBe("200 ok\n");
  await api.install(OWN_CRDS);
  await expect.poll(() => text("/readyz")).toMatch(/^503 .*forbidden/);
  expect(daemon.log().match(/grant get, list and watch on subscriptions/g)).toHaveLength(1);

  const rbac = "rbac.authorization.k8s.io";
  const binding = {
    roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name: "limited" }],
  };
  await api.create({
    apiVersion: `${rbac}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: "limited" },
    ...binding,
  });
  await api.create(channelIn(namespace));
  const { metadata } = await api.create(
    subscriptionIn(namespace, "a", { channel: { apiVersion: "v1", kind: "Service", name: "none" } }),
  );
  for (const name of ["b", "c"]) await api.create(subscriptionIn(namespace, name));
  await expect
    .poll(async () => (await json("state=pending.awaitingVerdict")).actors, { timeout: 90_000 })
    .toHaveLength(2);
  await expect.poll(async () => (await json("state=pending.awaitingChannel")).actors).toHaveLength(1);
  expect(await text("/readyz")).toBe("200 ok\n");

  const first = await json("machine=subscription&state=pending&limit=2");
  const reason = `spec.channel: Service ${namespace}/none does not exist`;
  expect(first.actors[0]).toMatchObject({
    machine: "subscription",
    namespace,
    name: "a",
    uid: metadata.uid,
    state: "pending.awaitingChannel",
    reason,
  });
  expect(await json(`machine=subscription&limit=2&after=${first.next}`)).toMatchObject({
    actors: [{ name: "c" }],
    next: null,
  });
  expect(await text("/api/actors?limit=many")).toMatch(/^400 .*limit/);
  expect(await text("/metrics")).toContain(
    'watchkeeper_actors{machine="subscription",state="pending.awaitingVerdict"} 2',
  );

  await daemon.kill("SIGTERM");
  expect(daemon.child.exitCode).toBe(0);
  const lease = await api.get({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    namespace,
    name: "watchkeeper-subscription",
  });
  expect(lease.spec.holderIdentity).toBe("");
});

describe("the client", () => {
  test("makes 1,000 requests over one connection", async () => {
    const { client } = connect({ kubeconfig: cluster.plane.kubeconfig });
    const sockets = new Set();
    const note = ({ request }) => request.path === "/version" && sockets.add(request.socket);
    diagnostics.subscribe("http.client.response.finish", note);
    for (let i = 0; i < 1000; i++) await client.request("GET", "/version");
    diagnostics.unsubscribe("http.client.response.finish", note);
    client.transport.close();
    expect(sockets.size).toBe(1);
  });

  test("gives up on a connection that goes silent", async () => {
    const { client } = connect({ kubeconfig: cluster.proxy.kubeconfig });
    const stream = { opened: () => cluster.proxy.stallWatches(), line() {} };
    await expect(
      client.request("GET", "/api/v1/pods", { query: { watch: true }, stream, timeoutMs: 500 }),
    ).rejects.toThrow(/no reply in 0.5 s/);
  });

  test("stores what a manifest says, where client-node would drop or misread it", async () => {
    const text = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: p }
spec: { podSelector: &web { matchLabels: { app: web } }, ingress: [{ from: [{ podSelector: { <<: *web } }] }] }
---
apiVersion: v1
kind: Pod
metadata: { name: p }
spec: { containers: [{ name: c, image: i }], volumes: [{ name: v, configMap: { name: c, defaultMode: 0644 } }] }`;
    const [policy, pod] = await Promise.all(
      readManifests(text, "f").map(({ object }) => cluster.api.create(object)),
    );
    expect(policy.spec.ingress).toEqual([{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }]);
    expect(pod.spec.volumes[0].configMap.defaultMode).toBe(420);
  });
});
