import { statechart } from "watchkeeper";
import { VALUES } from "../grade.ts";
import { CONFIG_NAME } from "../settings.ts";
import type { Observation } from "./observe.ts";

export const chart = statechart<Observation>()
  .setup({ guards: { faulty: ({ faulty }) => faulty !== undefined }, effects: {} })
  .createMachine({
    id: CONFIG_NAME,
    states: {
      pending: {
        states: {
          deciding: { always: [{ guard: "faulty", target: "invalidPrecedence" }, { target: "#deleted" }] },
          invalidPrecedence: {
            reason: () =>
              `app-status-precedence must be a JSON array that holds ${VALUES.join(", ")}. That order is used meanwhile.`,
          },
        },
      },
      ready: {},
      finalizing: {},
      deleted: { reason: () => "There is nothing wrong with it." },
    },
  });
