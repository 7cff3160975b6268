import { dig, fieldsAt, listAt, numberAt, stringAt } from "watchkeeper";
import table from "./data/instance-types.json" with { type: "json" };
import { canonicalQuantity } from "./quantity.ts";

export interface Capacity {
  cpu: string;
  memory: string;
}

/** The field that gives the CPUs, in kinds that state their size. `memory` is then in MiB. */
const CPU_FIELD = new Map([
  ["YandexInstanceClass", "cores"],
  ["VsphereInstanceClass", "numCPUs"],
]);

/** The field that names the instance type, in kinds that have one. */
const TYPE_FIELD = new Map([
  ["AWSInstanceClass", "instanceType"],
  ["AzureInstanceClass", "machineSize"],
  ["GCPInstanceClass", "machineType"],
  ["OpenStackInstanceClass", "flavorName"],
]);

/** The size of a node, which the autoscaler needs when a group has none to look at. */
export function capacityOf(
  kind: string,
  spec: unknown,
  inCatalog: (type: string) => unknown,
): Capacity | undefined {
  const size = sizeOf(kind, spec, inCatalog);
  const cpu = canonicalQuantity(dig(size, "cpu"), "milli");
  const memory = canonicalQuantity(dig(size, "memory"), "whole");
  return cpu && memory ? { cpu, memory } : undefined;
}

function sizeOf(kind: string, spec: unknown, inCatalog: (type: string) => unknown): unknown {
  const [cpuField, typeField] = [CPU_FIELD.get(kind), TYPE_FIELD.get(kind)];
  if (cpuField) return { cpu: dig(spec, cpuField), memory: `${numberAt(spec, "memory")}Mi` };
  const [stated, type] = [fieldsAt(spec, "capacity"), typeField && stringAt(spec, typeField)];
  if (stated || !type) return stated;
  const [cpu, mebibytes] = listAt(table, kind, type);
  return inCatalog(type) ?? { cpu, memory: `${Number(mebibytes)}Mi` };
}
