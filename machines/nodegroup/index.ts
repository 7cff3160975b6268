import {
  canonicalJson,
  isDnsName,
  keyedController,
  keyOf,
  patchStatus,
  WATCH,
  workflow,
  type Effects,
  type ObjectKey,
  type Picture,
  type Right,
} from "watchkeeper";
import { z } from "zod";
import { globalsController } from "./globals/index.ts";
import { CLUSTER_CONFIGURATION, CLUSTER_UUID, STATIC_CONFIGURATION } from "./globals/sources.ts";
import { CONFIG_MAP, DECKHOUSE, groupKey, groups, NODE_GROUP, PROVIDER, SYSTEM } from "./inputs.ts";
import { chart } from "./machine.ts";
import { errorOf, memorySchema, observe, type Observation } from "./observe.ts";
import { publisherController } from "./publisher/index.ts";
import { outputs, type Output } from "./publisher/output.ts";
import { upkeep } from "./upkeep.ts";
import { MACHINES } from "./zones.ts";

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
      status: ({ seen }) => status(seen),
      picture,
    });
    return {
      controllers: [group, globalsController(addresses), publisherController(addresses)],
      rights: rights(namespace, settings),
      upkeep,
    };
  },
});

/** Other hooks own every other field of the status. */
function status(seen: Observation): Effects {
  const error = errorOf(seen);
  if (error === undefined) return undefined;
  return patchStatus({ ...NODE_GROUP, name: seen.name }, { error: seen.error }, { error });
}

function picture({ answer }: Observation): Picture[] {
  if (!answer?.stored) return [];
  const rows = Object.entries(answer.stored).map(([label, value]) => [
    { label },
    { label: canonicalJson(value) },
  ]);
  const title = answer.published ? "Published entry" : "Stored entry, still in use";
  return [{ type: "table", title, columns: ["Key", "Value"], rows }];
}

/** A provider of another kind needs a rule of its own for its classes. */
function rights(namespace: string, { output, globals }: z.infer<typeof schema>): Right[] {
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
