import { controller, managed, readyCondition } from "watchkeeper";
import { chart } from "./machine.ts";
import { observe, spec } from "./observe.ts";

export default controller({
  name: "canary",
  manages: managed({ apiVersion: "examples.watchkeeper.dev/v1", kind: "Canary" }, spec),
  chart,
  observe,
  status(settled) {
    const { state, seen, at } = settled;
    // The wait is measured from a time in the cluster, so it outlives this process and its state file.
    const since =
      state === "pending.waiting" ? (seen.rollout.since ?? new Date(at).toISOString()) : seen.rollout.since;
    return readyCondition(settled, { rollout: { ...seen.rollout, since } });
  },
});
