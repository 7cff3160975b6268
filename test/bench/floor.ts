// Watchkeeper and the floor in turn, each on a fresh control plane. Arguments: [subscriptions|routemaps] [RUNS]
import { packageFile } from "../../dist/src/package.js";
import { check, medians, print, type Figures } from "./support/report.ts";
import { withRig, type Rig } from "./support/rig.ts";
import { range } from "./support/timing.ts";
import { routemaps } from "./workloads/routemaps.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog, singles, storm } from "./workloads/workload.ts";

const CONTESTS = {
  subscriptions: {
    machine: "subscription",
    prepare: (rig: Rig) => subscriptions(rig, 1000),
    timesFloor: { backlogSeconds: 1.05, backlogCpuSeconds: 2.1, singleMs: 1.1, stormSeconds: 1.2 },
    most: { backlogWrites: 3380, leftWrong: 0, restartWrites: 0, peakMiB: 128 },
  },
  routemaps: {
    machine: "routemap",
    prepare: (rig: Rig) => routemaps(rig, 500),
    timesFloor: {
      backlogSeconds: 1.2,
      quietSeconds: 2.5,
      backlogCpuSeconds: 4,
      singleMs: 1.25,
      stormSeconds: 1.5,
    },
    most: { backlogWrites: 2600, leftWrong: 0, restartWrites: 0, peakMiB: 128 },
  },
};

function measure(prepare, controllerOn: (rig: Rig) => string[]): Promise<Figures> {
  return withRig(async (rig) => {
    const [workload, controller] = [await prepare(rig), controllerOn(rig)];
    const first = await backlog(rig, workload, controller);
    const restart = await rig.restart(controller);
    const single = await singles(rig, workload);
    const last = await storm(rig, workload);
    return {
      backlogSeconds: first.seconds,
      backlogBusySeconds: first.busySeconds,
      backlogOthersBusySeconds: first.othersBusySeconds,
      quietSeconds: first.quietSeconds,
      backlogWrites: first.writes,
      backlogCpuSeconds: first.cpuSeconds,
      restartWrites: restart.writes,
      restartCpuSeconds: restart.cpuSeconds,
      singleMs: single.medianMs,
      stormSeconds: last.seconds,
      stormBusySeconds: last.busySeconds,
      stormOthersBusySeconds: last.othersBusySeconds,
      stormWrites: last.writes,
      stormCpuSeconds: last.cpuSeconds,
      leftWrong: last.leftWrong,
      peakMiB: Math.max(first.peakMiB, last.peakMiB),
    };
  });
}

const [only, runs = "3"] = process.argv.slice(2);
for (const [name, { machine, prepare, timesFloor, most }] of Object.entries(CONTESTS)) {
  if (only && only !== name) continue;
  const [ours, floors]: Figures[][] = [[], []];
  for (const run of range(Number(runs))) {
    ours.push(await measure(prepare, (rig) => rig.daemon(machine)));
    print(`${name} ${run + 1}, Watchkeeper`, ours[run]);
    floors.push(await measure(prepare, () => [packageFile(`test/bench/floors/${name}.js`)]));
    print(`${name} ${run + 1}, floor`, floors[run]);
  }
  const [our, floor] = [medians(ours), medians(floors)];
  print(`${name}, median, Watchkeeper`, our);
  print(`${name}, median, floor`, floor);
  for (const [figure, times] of Object.entries(timesFloor))
    check(`${figure} over the floor's`, our[figure] / floor[figure], times);
  for (const [figure, limit] of Object.entries(most)) check(figure, our[figure], limit);
}
