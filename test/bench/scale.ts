// Ten times the size: what each object costs, and a restart. Arguments: [subscriptions|routemaps|applications]
import { check, print } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { applications } from "./workloads/applications.ts";
import { routemaps } from "./workloads/routemaps.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog } from "./workloads/workload.ts";

/** `actors` is how many one object brings: its share of a channel, its versions' finalizers, or its members. */
const KINDS = {
  subscriptions: { machine: "subscription", prepare: subscriptions, small: 1000, actors: 1.02 },
  routemaps: { machine: "routemap", prepare: routemaps, small: 500, actors: 3 },
  applications: { machine: "application", prepare: applications, small: 200, actors: 1 },
};

for (const [name, { machine, prepare, small, actors }] of Object.entries(KINDS)) {
  if ((process.argv[2] ?? name) !== name) continue;
  const measure = (size: number) =>
    withRig(async (rig) => {
      const first = await backlog(rig, await prepare(rig, size), rig.daemon(machine));
      print(`${size} ${name}, backlog`, first);
      const restart = await rig.restart(rig.daemon(machine));
      print(`${size} ${name}, restart`, restart);
      return { ...first, restart };
    });
  const [few, many] = [await measure(small), await measure(10 * small)];
  check("CPU per object, over the small run's", many.cpuSeconds / few.cpuSeconds / 10, 1.3);
  check(
    "kB for each further actor",
    ((many.peakMiB - few.peakMiB) * 2 ** 20) / 1000 / (9 * small * actors),
    30,
  );
  check("restart writes", many.restart.writes, 0);
  if (name === "subscriptions") check("restart CPU seconds", many.restart.cpuSeconds, 5);
}
