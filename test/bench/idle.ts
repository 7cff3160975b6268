// A daemon with 1,000 Subscriptions and 500 routemaps, and nothing to do. Arguments: [MINUTES]
import { setTimeout as sleep } from "node:timers/promises";
import { check } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { routemaps } from "./workloads/routemaps.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog } from "./workloads/workload.ts";

const minutes = Number(process.argv[2] ?? 10);

await withRig(async (rig) => {
  const workloads = [await subscriptions(rig, 1000), await routemaps(rig, 500)];
  const converged = () => workloads.every((workload) => workload.converged());
  await backlog(rig, { converged }, rig.daemon("subscription,routemap"));
  const { requests, discoveries, cpuSeconds, seconds } = await rig.phase(() => sleep(minutes * 60_000));
  // Two requests each. The default resourceTypes name kinds that are not installed here, and those are looked for.
  check("discoveries a minute", discoveries / minutes, 2.1);
  check(`other requests in ${minutes} idle minutes, Leases and watches aside`, requests - 2 * discoveries, 0);
  check("percent of a core", (100 * cpuSeconds) / seconds, 1);
});
