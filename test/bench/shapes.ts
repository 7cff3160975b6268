// The same work in other shapes. Arguments: [WORD], to run only the shapes whose names have it.
import { hasCorpus } from "../support/corpus.ts";
import { check, print } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { releases } from "./workloads/releases.ts";
import { routemaps } from "./workloads/routemaps.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog, singles, storm } from "./workloads/workload.ts";

const LARGE = 50_000;

const SHAPES = {
  subscription: {
    "1,000 Subscriptions on one channel": (rig) => subscriptions(rig, 1000, { channels: 1 }),
    "1,000 Subscriptions on 1,000 channels": (rig) => subscriptions(rig, 1000, { channels: 1000 }),
    "1,000 Subscriptions in 100 namespaces": (rig) =>
      subscriptions(rig, 1000, { channels: 100, namespaces: 100 }),
    "1,000 Subscriptions of 50 kB": (rig) => subscriptions(rig, 1000, { bytes: LARGE }),
  },
  routemap: {
    "500 routemaps in 100 namespaces": (rig) => routemaps(rig, 500, { namespaces: 100 }),
    "500 routemaps with Deployments of 50 kB": (rig) => routemaps(rig, 500, { bytes: LARGE }),
    ...(hasCorpus && { "500 releases of Iter8's chart": (rig) => releases(rig, 500) }),
  },
};

for (const [machine, shapes] of Object.entries(SHAPES)) {
  for (const [name, prepare] of Object.entries(shapes)) {
    if (!name.includes(process.argv[2] ?? "")) continue;
    await withRig(async (rig) => {
      const workload = await prepare(rig);
      print(`${name}, backlog`, await backlog(rig, workload, rig.daemon(machine)));
      if (!("storm" in workload)) return;
      print(`${name}, single`, await singles(rig, workload));
      const last = await storm(rig, workload);
      print(`${name}, storm`, last);
      check("left wrong", last.leftWrong, 0);
    });
  }
}
