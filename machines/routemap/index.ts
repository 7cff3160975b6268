import { controller, workflow } from "watchkeeper";
import { z } from "zod";
import { readConfig } from "./config.ts";
import { finalizer } from "./finalizer/index.ts";
import { chart } from "./machine.ts";
import { memorySchema, observe, observeGone } from "./observe.ts";
import { rights } from "./rights.ts";
import { routemaps } from "./spec.ts";
import { events, picture, status } from "./status.ts";
import { upkeep } from "./upkeep.ts";

const anything = z.unknown().optional();

export default workflow({
  name: "routemap",
  settings: {
    section: "routemaps",
    schema: z.strictObject({ resourceTypes: anything, defaultResync: anything, clusterScoped: anything }),
  },
  create({ settings, env }) {
    const config = readConfig(env.CONFIG_FILE, settings);
    const routemap = controller({
      name: "routemap",
      manages: routemaps,
      chart,
      memory: {
        schema: memorySchema,
        initial: { routed: [], graces: {}, outputs: [] },
        afterFailover: ({ routed, outputs }) => ({ routed, graces: {}, outputs }),
      },
      observe: (object, cluster, memory) => observe(object, cluster, memory, config),
      observeGone: (_key, cluster, memory) => observeGone(cluster, memory),
      status,
      events,
      picture,
    });
    return { controllers: [routemap, finalizer(config)], rights: rights(config), upkeep: upkeep(config) };
  },
});
