import { WATCH, type Right } from "watchkeeper";
import { GROUP } from "./spec.ts";

/** Other kinds of channel and destination need rules of their own, which Knative's aggregated roles give. */
export function rights(namespace: string): Right[] {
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
