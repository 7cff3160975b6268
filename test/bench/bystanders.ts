// What 20,000 unrelated Secrets and ConfigMaps of 10 kB add to a daemon's peak memory.
import { check, print } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { forAll, range } from "./support/timing.ts";
import { applications } from "./workloads/applications.ts";
import { routemaps } from "./workloads/routemaps.ts";
import { subscriptions } from "./workloads/subscriptions.ts";
import { backlog } from "./workloads/workload.ts";

const [COUNT, BYTES] = [20_000, 10_000];
/** The first two watch ConfigMaps by name or by label. The Applications have ConfigMaps and Secrets as members. */
const MACHINES = {
  subscription: (rig) => subscriptions(rig, 100),
  routemap: (rig) => routemaps(rig, 50),
  application: (rig) => applications(rig, 20, ["/Secret"]),
};

await withRig(async (rig) => {
  for (const [machine, prepare] of Object.entries(MACHINES)) {
    await backlog(rig, await prepare(rig), rig.daemon(machine, machine));
    await rig.stop();
  }
  async function peaks() {
    const found = {};
    for (const machine of Object.keys(MACHINES)) {
      found[machine] = (await rig.phase(async () => rig.start(rig.daemon(machine, machine)))).peakMiB;
      await rig.stop();
    }
    return found;
  }

  const before = await peaks();
  const data = { notes: "data".repeat(BYTES / 4) };
  await forAll(range(COUNT), (i) =>
    rig.wire.send("POST", `/api/v1/namespaces/default/${i % 2 ? "secrets" : "configmaps"}`, {
      metadata: { name: `bystander-${i}` },
      data,
    }),
  );
  const after = await peaks();
  print("peak MiB without them", before);
  print("peak MiB with them", after);
  const added = (machine: string) => after[machine] - before[machine];
  for (const machine of ["subscription", "routemap"]) check(`MiB added to ${machine}`, added(machine), 10);
  check(
    "memory added to application, over their data",
    (added("application") * 2 ** 20) / COUNT / BYTES,
    0.5,
  );
});
