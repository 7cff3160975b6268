import { keyedController, keyOf, type Controller, type Meta } from "watchkeeper";
import { CONFIG_NAME, kappnavConfigs } from "../settings.ts";
import { chart } from "./machine.ts";
import { observe } from "./observe.ts";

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
    observe: (_key, cluster) => observe(cluster, namespace),
    events: ({ seen: { faulty }, reason }) =>
      faulty ? [{ about: faulty, type: "Warning", reason: "InvalidPrecedence", message: reason }] : [],
  });
}
