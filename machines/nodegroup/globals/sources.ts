import { messageOf, source, stringAt, type KubeObject, type Ref, type Source } from "watchkeeper";
import { z } from "zod";
import { documentIn } from "../document.ts";
import { CONFIG_MAP, SECRET, SYSTEM } from "../inputs.ts";

export const CLUSTER_UUID = { ...CONFIG_MAP, namespace: SYSTEM, name: "d8-cluster-uuid" };
export const CLUSTER_CONFIGURATION = { ...SECRET, namespace: SYSTEM, name: "d8-cluster-configuration" };
export const STATIC_CONFIGURATION = { ...SECRET, namespace: SYSTEM, name: "d8-static-cluster-configuration" };

/** Stands for a Secret's document that cannot be parsed. The parser's message is dropped, as it may quote it. */
export const UNPARSABLE = null;

/** A YAML key with nothing after it is not set. */
function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

// These schemas keep only the keys that they name. A cluster's configuration can hold proxy passwords.
const clusterConfiguration = z.object({
  kubernetesVersion: optional(z.unknown()),
  defaultCRI: optional(z.enum(["Containerd", "Docker", "NotManaged", ""])),
});
const staticConfiguration = z.object({
  internalNetworkCIDRs: optional(z.array(z.string())).transform((cidrs) => cidrs ?? []),
});
const discovery = z.object({
  clusterUUID: optional(z.string()),
  kubernetesVersion: optional(z.unknown()),
  kubernetesVersions: optional(z.array(z.unknown())),
});
const moduleValues = z.object({
  global: optional(
    z.object({ discovery: optional(discovery), clusterConfiguration: optional(clusterConfiguration) }),
  ),
  nodeManager: optional(
    z.object({ internal: optional(z.object({ static: optional(z.record(z.string(), z.unknown())) })) }),
  ),
});

/** What the three `d8-` objects last said. Losing `defaultCRI` would switch the runtime on every node. */
export const lastValuesSchema = z
  .object({ clusterUUID: z.string(), clusterConfiguration, static: staticConfiguration })
  .partial();
export type LastValues = z.infer<typeof lastValuesSchema>;

function parsed<T>(key: string, schema: z.ZodType<T>) {
  return (object: KubeObject): T | undefined | typeof UNPARSABLE => {
    try {
      return documentIn(object, key, schema);
    } catch {
      return UNPARSABLE;
    }
  };
}

/** The source of one object, which is watched by name. */
export type Single<T> = Source<T | undefined | typeof UNPARSABLE> & { ref: Ref };

function single<T>(ref: Ref, select: Single<T>["select"]): Single<T> {
  return { ...source({ kind: ref, namespace: ref.namespace, name: ref.name, select }), ref };
}

/** A string says why they cannot be parsed. */
export const overrides = source({
  kind: CONFIG_MAP,
  select(object) {
    try {
      return documentIn(object, "values.yaml", moduleValues);
    } catch (error) {
      return messageOf(error);
    }
  },
});

export const fallbacks: { [Key in keyof Required<LastValues>]: Single<LastValues[Key]> } = {
  clusterUUID: single(CLUSTER_UUID, (object) => stringAt(object, "data", "cluster-uuid") || undefined),
  clusterConfiguration: single(
    CLUSTER_CONFIGURATION,
    parsed(
      "cluster-configuration.yaml",
      clusterConfiguration.transform((found) => ({ ...found, defaultCRI: found.defaultCRI || "Containerd" })),
    ),
  ),
  static: single(STATIC_CONFIGURATION, parsed("static-cluster-configuration.yaml", staticConfiguration)),
};

export const systemNamespace = source({
  kind: { apiVersion: "v1", kind: "Namespace" },
  name: SYSTEM,
  select: ({ metadata }) => metadata.uid,
});

/** During an upgrade, `/version` reaches only one of the API servers. Their Pods tell of the rest. */
export const apiServerVersions = source({
  kind: { apiVersion: "v1", kind: "Pod" },
  namespace: SYSTEM,
  labels: { component: "kube-apiserver", tier: "control-plane" },
  metadataOnly: true,
  select: ({ metadata }) =>
    metadata.annotations?.["control-plane-manager.deckhouse.io/kubernetes-version"] ?? "",
});
