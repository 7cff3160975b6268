// New Subscriptions that are made while a backlog of 5,000 drains, each timed until it is Ready.
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../dist/src/testing/index.js";
import { check, print } from "./support/report.ts";
import { withRig } from "./support/rig.ts";
import { median, secondsOf } from "./support/timing.ts";
import { subscriptions } from "./workloads/subscriptions.ts";

await withRig(async (rig) => {
  const workload = await subscriptions(rig, 5000);
  rig.start(rig.daemon("subscription"));
  await eventually(async () => (await fetch(`${await rig.url()}/readyz`)).ok);
  const times: number[] = [];
  while (!workload.converged()) {
    times.push(await secondsOf(() => workload.change(times.length)));
    await sleep(1000);
  }
  const slow = times.filter((seconds) => seconds > 1).length;
  print("during the backlog", {
    made: times.length,
    firstSeconds: times[0],
    medianSeconds: median(times),
    slow,
  });
  check("seconds for the slowest", Math.max(...times), 1);
});
