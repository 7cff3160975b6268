import { isDnsName, keyedController, keyOf, workflow, type ObjectKey } from "watchkeeper";
import { z } from "zod";
import { globalsController } from "./globals/index.ts";
import { CONFIG_MAP, groupKey, groups } from "./inputs.ts";
import { chart } from "./machine.ts";
import { memorySchema, observe } from "./observe.ts";
import { picture } from "./picture.ts";
import { publisherController } from "./publisher/index.ts";
import { outputs, type Output } from "./publisher/output.ts";
import { rights } from "./rights.ts";
import { status } from "./status.ts";
import { upkeep } from "./upkeep.ts";

const configMapName = z.string().max(253).refine(isDnsName, "is not a ConfigMap's name");

const schema = z
  .strictObject({
    output: configMapName.default("nodegroup-values"),
    globals: configMapName.default("nodegroup-globals"),
  })
  .refine(({ output, globals }) => output !== globals, "output and globals must be different ConfigMaps");

export default workflow({
  name: "nodegroup",
  settings: { section: "nodeGroups", schema },
  create({ settings, namespace }) {
    const keyFor = (name: string): ObjectKey => keyOf({ ...CONFIG_MAP, namespace, name });
    const addresses = { output: keyFor(settings.output), globals: keyFor(settings.globals) };
    const stored = { ...outputs, namespace, name: settings.output };
    const group = keyedController({
      name: "nodegroup",
      // By name, because machines are named after their group: one that is created again inherits its entry.
      keyed: {
        from: [
          { source: groups, keys: ({ name }: { name: string }) => [groupKey(name)] },
          { source: stored, keys: ({ entries = [] }: Output) => entries.map(({ name }) => groupKey(name)) },
        ],
      },
      chart,
      memory: { schema: memorySchema, initial: {} },
      observe: (key, cluster, memory) => observe(key, cluster, memory, addresses),
      status,
      picture,
    });
    return {
      controllers: [group, globalsController(addresses), publisherController(addresses)],
      rights: rights(namespace, settings),
      upkeep,
    };
  },
});
