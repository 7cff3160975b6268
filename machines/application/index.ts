import { controller, workflow } from "watchkeeper";
import { autoCreate } from "./auto-create/index.ts";
import { configCheck } from "./config-check/index.ts";
import { distinct } from "./kinds.ts";
import { chart } from "./machine.ts";
import { member } from "./member/index.ts";
import { memorySchema, observe } from "./observe.ts";
import { picture } from "./picture.ts";
import { rights } from "./rights.ts";
import { sectionSchema } from "./settings.ts";
import { applications } from "./spec.ts";
import { status } from "./status.ts";
import { upkeep } from "./upkeep.ts";

export default workflow({
  name: "application",
  settings: { section: "applications", schema: sectionSchema },
  create({ settings, namespaces, env }) {
    const options = { ...settings, namespaces, configNamespace: env.KAPPNAV_CONFIG_NAMESPACE || "kappnav" };
    const application = controller({
      name: "application",
      manages: applications,
      chart,
      memory: {
        schema: memorySchema,
        initial: { ownedKinds: [], reportedAt: 0 },
        // The other leader may have added references that we have not seen yet, so each kind's wait begins again.
        afterFailover: (memory) => ({ ...memory, ownedKinds: distinct(memory.ownedKinds) }),
      },
      observe: (object, cluster, memory) => observe(object, cluster, memory, options),
      status,
      picture,
    });
    return {
      controllers: [application, member, autoCreate(options), configCheck(options.configNamespace)],
      rights: rights(options),
      upkeep: upkeep(options),
    };
  },
});
