import { byteOrder, source, type Reads } from "watchkeeper";

export const MACHINES = { group: "machine.sapcloud.io", namespace: "d8-cloud-instance-manager" };
const [NOBODY, ZONED] = ["", "zoned"];

const MACHINE_DEPLOYMENTS = {
  kind: { group: MACHINES.group, version: "v1alpha1", kind: "MachineDeployment" },
  namespace: MACHINES.namespace,
  labels: { heritage: "deckhouse" },
  metadataOnly: true,
};

const owners = source({
  ...MACHINE_DEPLOYMENTS,
  select: ({ metadata }) => metadata.labels?.["node-group"] ?? NOBODY,
});

/** Read by index alone, so that one group's machines do not wake every other group. */
const machines = source({
  ...MACHINE_DEPLOYMENTS,
  select: ({ metadata }) => metadata.annotations?.zone ?? "",
  index: ({ metadata }, zone) => [
    `owner ${metadata.labels?.["node-group"] ?? NOBODY}`,
    ...(zone ? [ZONED, `zone ${zone}`] : []),
  ],
});

/** The names of the groups that own machines, whether or not they exist. */
export function machineOwners(cluster: Reads): string[] {
  return cluster.list(owners).filter((owner) => owner !== NOBODY);
}

/** The zone of each MachineDeployment that a group owns, or "" where it has none. */
export function ownedMachines(name: string, cluster: Reads): string[] {
  return cluster.list(machines, { key: `owner ${name}` });
}

/** For a group that lists none. A zone that the provider has retired stays with the group that has machines there. */
export function defaultZones(name: string, offered: string[], cluster: Reads): string[] {
  const inUse =
    offered.length > 0
      ? [...ownedMachines(name, cluster), ...ownedMachines(NOBODY, cluster)]
      : cluster.list(machines, { key: ZONED });
  return [...new Set([...offered, ...inUse])].filter(Boolean).sort(byteOrder);
}

/** The listed zones that neither the provider nor any machine has. With no zone known at all, any may be right. */
export function unknownZones(listed: string[], offered: string[], cluster: Reads): string[] {
  const some = (key: string): boolean => cluster.list(machines, { key }).length > 0;
  const unknown = listed.filter((zone) => !offered.includes(zone) && !some(`zone ${zone}`));
  return unknown.length > 0 && (offered.length > 0 || some(ZONED)) ? unknown : [];
}
