// The daemon's CPU time for one member's change, among 200 and among 2,000 Applications in one namespace.
// After a build: npx jiti test/bench/applications.ts
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../src/package.ts";
import { eventually, startControlPlane } from "../../src/testing/index.ts";
import { available, CRD, objectsIn } from "../machines/application/fixtures.ts";

const SIZES = [200, 2000];
const MEMBERS_EACH = 10;
const CHANGES = 200;
const [WARM_UPS, ROUNDS] = [3, 5];
const ALLOWED_RATIO = 1.5;
const PATIENCE_MS = 600_000;

const { application, deployment, configMap } = objectsIn("default");
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);
const plane = await startControlPlane();

/** Every selector starts with a label that all members have, as Helm's do. */
async function createApplication(i: number) {
  const labels = { "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": `app-${i}` };
  await Promise.all(
    [
      application(`app-${i}`, ["apps/Deployment", "/ConfigMap"], { selector: { matchLabels: labels } }),
      deployment(`web-${i}`, labels),
      ...range(1, MEMBERS_EACH).map((n) => configMap(`config-${i}-${n}`, labels)),
    ].map((manifest) => plane.api.create(manifest)),
  );
}

async function startDaemon(name: string) {
  const args = [
    "run",
    "--machines",
    "application",
    "--kubeconfig",
    plane.kubeconfig,
    "--listen",
    "127.0.0.1:0",
  ];
  const state = ["--state", join(plane.folder, `${name}.db`)];
  const child = plane.processes.start(name, process.execPath, [
    packageFile("dist/src/cli/main.js"),
    ...args,
    ...state,
  ]);
  const url = await eventually(
    () => /"url":"([^"]+)"/.exec(readFileSync(join(plane.folder, `${name}.log`), "utf8"))?.[1],
  );
  const metric = async (metric: string) =>
    Number(new RegExp(`^${metric} (.*)`, "m").exec(await (await fetch(`${url}/metrics`)).text())?.[1]);
  return { metric, stop: () => plane.processes.kill(child, "SIGTERM") };
}

/** Waits until the first Applications report a count, and the pause after a status write is over. */
async function reported(applications: number, ready: number) {
  for (const i of range(0, applications)) {
    const count = async () =>
      Object((await plane.api.get(application(`app-${i}`, [])))?.status).componentsReady;
    await eventually(async () => (await count()) === `${ready}/${MEMBERS_EACH}`, PATIENCE_MS);
  }
  await sleep(1500);
}

async function measure(size: number) {
  const daemon = await startDaemon(`daemon-${size}`);
  await reported(size, MEMBERS_EACH);
  const costs = [];
  for (const round of range(0, WARM_UPS + ROUNDS)) {
    const before = await daemon.metric("process_cpu_seconds_total");
    for (const i of range(0, CHANGES))
      await plane.api.patchStatus(deployment(`web-${i}`), available(round % 2));
    await reported(CHANGES, MEMBERS_EACH - 1 + (round % 2));
    costs.push((((await daemon.metric("process_cpu_seconds_total")) - before) * 1000) / CHANGES);
  }
  const megabytes = Math.round((await daemon.metric("process_resident_memory_bytes")) / 2 ** 20);
  await daemon.stop();
  const sorted = costs.slice(WARM_UPS).sort((a, b) => a - b);
  const median = sorted[Math.floor(ROUNDS / 2)];
  const rounds = sorted.map((cost) => cost.toFixed(2)).join(" ");
  console.log(
    `${size} Applications, ${size * MEMBERS_EACH} members: ${median.toFixed(2)} ms a change (${rounds}), ${megabytes} MiB`,
  );
  return median;
}

try {
  await plane.api.install(CRD);
  const medians = [];
  for (const [n, size] of SIZES.entries()) {
    for (const i of range(SIZES[n - 1] ?? 0, size)) await createApplication(i);
    medians.push(await measure(size));
  }
  const ratio = medians[1] / medians[0];
  console.log(`Ratio: ${ratio.toFixed(2)} (at most ${ALLOWED_RATIO})`);
  process.exitCode = ratio <= ALLOWED_RATIO ? 0 : 1;
} finally {
  await plane.stop();
}
