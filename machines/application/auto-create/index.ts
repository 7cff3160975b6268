import { keyedController, keyOf, type Controller } from "watchkeeper";
import type { Options } from "../settings.ts";
import { chart } from "./machine.ts";
import { memorySchema, observe } from "./observe.ts";
import { existingApplications, keysWanted, workloads, type Existing, type Workload } from "./sources.ts";

/** The only writer of an auto-created Application's spec and labels, however many workloads want it. */
export function autoCreate(options: Options): Controller {
  // Unless part-of is switched off for good, its wishes need actors, to act when kAppNav's ConfigMap appears.
  const mayStand = (workload: Workload): Workload => ({
    ...workload,
    wishes: workload.wishes.filter(({ needsPartOf }) => !needsPartOf || options.autoCreate.partOf !== false),
  });
  return keyedController({
    name: "auto-create",
    keyed: {
      from: [
        ...workloads.map((source) => ({
          source,
          keys: (workload: Workload) => keysWanted(mayStand(workload)),
        })),
        { source: existingApplications, keys: ({ self, ours }: Existing) => (ours ? [keyOf(self)] : []) },
      ],
    },
    chart,
    memory: { schema: memorySchema, initial: {} },
    observe: (key, cluster, memory) => observe(key, cluster, memory, options),
    events: ({ seen: { refusals } }) =>
      refusals.map(({ source, message }) => ({
        about: source,
        type: "Warning",
        reason: "AutoCreateRefused",
        message,
      })),
  });
}
