import { controller, WATCH, workflow, type Right } from "watchkeeper";
import { z } from "zod";
import { channel } from "./channel/index.ts";
import { clusterDomain, knativeLeases } from "./knative.ts";
import { chart } from "./machine.ts";
import { memorySchema, observe } from "./observe.ts";
import { GROUP, subscriptions } from "./spec.ts";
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

/** Other kinds of channel and destination need rules of their own, which Knative's aggregated roles give. */
function rights(namespace: string): Right[] {
  return [
    { group: GROUP, resources: ["subscriptions", "inmemorychannels"], verbs: [...WATCH, "patch"] },
    { group: GROUP, resources: ["subscriptions/status"], verbs: ["patch"] },
    { group: GROUP, resources: ["channels"], verbs: WATCH },
    { group: "", resources: ["services"], verbs: WATCH },
    { group: "", resources: ["serviceaccounts"], verbs: [...WATCH, "create", "delete"] },
    { group: "", resources: ["namespaces"], names: [namespace], verbs: WATCH, clusterScoped: true },
    // Cluster-wide, because the namespace need not exist, and then cannot hold a Role.
    {
      group: "",
      resources: ["configmaps"],
      names: ["config-features", "config-leader-election"],
      verbs: WATCH,
      clusterScoped: true,
    },
    { group: "coordination.k8s.io", resources: ["leases"], verbs: [...WATCH, "create", "patch"], namespace },
  ];
}
