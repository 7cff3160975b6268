// The daemon's CPU time for one member's change, among 200 and among 2,000 Applications in one namespace.
import { check, print } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { median, range } from "./support/timing.ts";
import { applications } from "./workloads/applications.ts";
import { backlog } from "./workloads/workload.ts";

const CHANGES = 200;
const [WARM_UPS, ROUNDS] = [3, 5];

function measure(size: number) {
  return withRig(async (rig) => {
    const workload = await applications(rig, size);
    await backlog(rig, workload, rig.daemon("application"));
    const costs = [];
    for (const round of range(WARM_UPS + ROUNDS)) {
      const { cpuSeconds } = await rig.phase(() => workload.setAvailable(CHANGES, round % 2));
      costs.push((1000 * cpuSeconds) / CHANGES);
    }
    const cpuMs = median(costs.slice(WARM_UPS));
    print(`one change among ${size} Applications`, { cpuMs, peakMiB: rig.peakMiB });
    return cpuMs;
  });
}

const [few, many] = [await measure(200), await measure(2000)];
check("CPU for a change, over the small run's", many / few, 1.5);
