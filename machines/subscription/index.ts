import { controller, workflow } from "watchkeeper";
import { z } from "zod";
import { channel } from "./channel/index.ts";
import { clusterDomain, knativeLeases } from "./knative.ts";
import { chart } from "./machine.ts";
import { memorySchema, observe } from "./observe.ts";
import { rights } from "./rights.ts";
import { subscriptions } from "./spec.ts";
import { events, status } from "./status.ts";
import { upkeep } from "./upkeep.ts";

export default workflow({
  name: "subscription",
  settings: {
    section: "subscriptions",
    schema: z.strictObject({ systemNamespace: z.string().min(1).default("knative-eventing") }),
  },
  create({ settings: { systemNamespace }, namespaces, env }) {
    const settings = { systemNamespace, clusterDomain: clusterDomain(env) };
    const subscription = controller({
      name: "subscription",
      manages: subscriptions,
      chart,
      memory: { schema: memorySchema, initial: { channels: [] }, afterFailover: (memory) => memory },
      observe: (object, cluster, memory) => observe(object, cluster, memory, settings),
      status,
      events,
    });
    return {
      controllers: [subscription, channel],
      sharedLeases: (cluster) => knativeLeases(cluster, systemNamespace, namespaces !== undefined),
      rights: rights(systemNamespace),
      upkeep: upkeep(systemNamespace),
    };
  },
});
