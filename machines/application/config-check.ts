import { keyedController, keyOf, statechart, type Controller, type Meta } from "watchkeeper";
import { VALUES } from "./grade.ts";
import { CONFIG_NAME, kappnavConfigs, readConfig } from "./settings.ts";

export const chart = statechart<{ faulty?: Meta }>()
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

/** Reports a fault in kAppNav's ConfigMap once, however many Applications read it. */
export function configCheck(namespace: string): Controller {
  return keyedController({
    name: CONFIG_NAME,
    keyed: {
      from: [
        {
          source: { ...kappnavConfigs, namespace },
          keys: ({ self, badPrecedence }: { self: Meta; badPrecedence: boolean }) =>
            badPrecedence ? [keyOf(self)] : [],
        },
      ],
    },
    chart,
    observe(_key, cluster) {
      const config = readConfig(cluster, namespace);
      return { observation: { faulty: config?.badPrecedence ? config.self : undefined } };
    },
    events: ({ seen: { faulty }, reason }) =>
      faulty ? [{ about: faulty, type: "Warning", reason: "InvalidPrecedence", message: reason }] : [],
  });
}
