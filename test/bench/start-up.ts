// How long each command takes as a whole process, and `run` until it is ready. Medians of nine.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { print } from "./support/report.ts";
import { CLI, withRig } from "./support/rig.ts";
import { median, range, secondsOf } from "./support/timing.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog } from "./workloads/workload.ts";

await withRig(async (rig) => {
  const { folder, kubeconfig } = rig.plane;
  const node = (...args: string[]) =>
    promisify(execFile)(process.execPath, args, { env: { HOME: folder, KUBECONFIG: kubeconfig } });
  async function time(name: string, action: () => Promise<unknown>, before = async () => {}) {
    const times = [];
    for (const _ of range(9)) times.push(await before().then(() => secondsOf(action)));
    print(name, { medianMs: 1000 * median(times) });
  }
  const manifest = join(folder, "one.json");
  writeFileSync(manifest, JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "one" } }));
  await backlog(rig, await subscriptions(rig, 50), rig.daemon("subscription"));
  const url = await rig.url();

  await time("Node alone", () => node("--eval", "0"));
  await time("--help", () => node(CLI, "--help"));
  await time("why", () => node(CLI, "why", "subscription/sub-0", "-n", "default", "--url", url));
  await time("apply", () => node(CLI, "apply", "-f", manifest));
  async function runUntilReady() {
    rig.start(rig.daemon("subscription"));
    const probe = `${await rig.url()}/readyz`;
    while (!(await fetch(probe)).ok);
  }
  await time("run", runUntilReady, () => rig.stop());
});
