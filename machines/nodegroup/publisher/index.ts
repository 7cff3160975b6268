import { randomUUID } from "node:crypto";
import { keyedController, type Controller, type Gauge, type Notice, type Settled } from "watchkeeper";
import { NODE_GROUP } from "../inputs.ts";
import type { Addresses } from "../observe.ts";
import { chart, refOf } from "./machine.ts";
import { publisherMailbox } from "./mailbox.ts";
import { afterFailover, memorySchema, observe, type Observation } from "./observe.ts";

const nodeGroupInfo: Gauge<Observation> = {
  name: "node_group_info",
  help: "1 for each published NodeGroup, with its container runtime.",
  labels: ["name", "cri_type"],
  samples: ({ runtimes }) =>
    runtimes.flatMap(({ name, cri }) => (cri ? [{ labels: { name, cri_type: cri }, value: 1 }] : [])),
};

/** The only writer of the output. */
export function publisherController(addresses: Addresses): Controller {
  const run = randomUUID();
  return keyedController({
    name: publisherMailbox.name,
    keyed: { always: [addresses.output] },
    chart,
    memory: {
      schema: memorySchema,
      initial: { fetched: false },
      afterFailover: (memory) => afterFailover(memory, run),
    },
    observe: (key, cluster, memory) => observe(key, cluster, memory, addresses, run),
    events,
    gauges: [nodeGroupInfo],
  });
}

/** The two states that only a person can end. */
function events({ state, reason: message, seen: { hold, output } }: Settled<Observation>): Notice[] {
  if (state === "pending.unreadable")
    return [{ about: refOf(output), type: "Warning", reason: "OutputUnreadable", message }];
  if (state !== "pending.held" || !hold?.group) return [];
  const about = { ...NODE_GROUP, name: hold.group.name, uid: hold.group.uid };
  return [{ about, type: "Warning", reason: "FirstOutputHeld", message }];
}
