import { WATCH, type Right } from "watchkeeper";
import { CLUSTER_CONFIGURATION, CLUSTER_UUID, STATIC_CONFIGURATION } from "./globals/sources.ts";
import { DECKHOUSE, PROVIDER, SYSTEM } from "./inputs.ts";
import { MACHINES } from "./zones.ts";

/** A provider of another kind needs a rule of its own for its classes. */
export function rights(namespace: string, { output, globals }: { output: string; globals: string }): Right[] {
  const classes = ["aws", "azure", "gcp", "openstack", "vsphere", "yandex"].map(
    (cloud) => `${cloud}instanceclasses`,
  );
  const secrets = [PROVIDER.name, CLUSTER_CONFIGURATION.name, STATIC_CONFIGURATION.name];
  const watch = { verbs: WATCH, clusterScoped: true };
  return [
    { group: DECKHOUSE, resources: ["nodegroups", "instancetypescatalogs", ...classes], ...watch },
    { group: DECKHOUSE, resources: ["nodegroups/status"], verbs: ["patch"], clusterScoped: true },
    { group: "apiextensions.k8s.io", resources: ["customresourcedefinitions"], ...watch },
    // Cluster-wide, because their namespace need not exist, and then cannot hold a Role.
    { group: MACHINES.group, resources: ["machinedeployments"], ...watch },
    { group: "", resources: ["namespaces"], names: [SYSTEM], ...watch },
    { group: "", resources: ["secrets"], names: secrets, verbs: WATCH, namespace: SYSTEM },
    { group: "", resources: ["configmaps"], names: [CLUSTER_UUID.name], verbs: WATCH, namespace: SYSTEM },
    { group: "", resources: ["pods"], verbs: WATCH, namespace: SYSTEM },
    { group: "", resources: ["configmaps"], names: [globals], verbs: WATCH, namespace },
    { group: "", resources: ["configmaps"], names: [output], verbs: [...WATCH, "patch"], namespace },
    // RBAC cannot limit a create by name.
    { group: "", resources: ["configmaps"], verbs: ["create"], namespace },
  ];
}
