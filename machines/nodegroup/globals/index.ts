import { keyedController, type Controller } from "watchkeeper";
import type { Addresses } from "../observe.ts";
import { chart } from "./machine.ts";
import { globalsMailbox } from "./mailbox.ts";
import { memorySchema, observe } from "./observe.ts";

/** Works out once what all groups share. They wake only when the result changes. */
export function globalsController(addresses: Addresses): Controller {
  return keyedController({
    name: globalsMailbox.name,
    keyed: { always: [addresses.globals] },
    chart,
    memory: {
      schema: memorySchema,
      initial: { last: {} },
      afterFailover: ({ last }) => ({ last: {}, earlier: last }),
    },
    observe: (key, cluster, memory) => observe(key, cluster, memory, addresses),
  });
}
