// What a group's actor reads, and the little that is kept of each object.
import {
  dig,
  fieldsAt,
  groupVersion,
  listAt,
  source,
  stringAt,
  numberAt,
  type Fields,
  type KindRef,
  type KubeObject,
  type ObjectKey,
  type Reads,
  type Ref,
} from "watchkeeper";

export const DECKHOUSE = "deckhouse.io";
export const NODE_GROUP = { apiVersion: `${DECKHOUSE}/v1`, kind: "NodeGroup" };
export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const SECRET = { apiVersion: "v1", kind: "Secret" };
export const SYSTEM = "kube-system";
export const PROVIDER = { ...SECRET, namespace: SYSTEM, name: "d8-node-manager-cloud-provider" };
export const CRD: Ref = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  name: `nodegroups.${DECKHOUSE}`,
};

export interface Group {
  name: string;
  createdAt: string;
  spec: Fields;
  manualRolloutID: string;
  error: string | undefined;
}

/** The index key of groups that have nodes. As a key and not a field, a node count wakes no group. */
export const POPULATED = "populated";

export const groups = source<Group>({
  kind: NODE_GROUP,
  select: (object) => ({
    name: object.metadata.name,
    createdAt: object.metadata.creationTimestamp ?? "",
    spec: fieldsAt(object, "spec") ?? {},
    manualRolloutID: object.metadata.annotations?.["manual-rollout-id"] ?? "",
    error: stringAt(object, "status", "error"),
  }),
  index: (object) => (numberAt(object, "status", "nodes") ? [POPULATED] : []),
});

export function groupKey(name: string): ObjectKey {
  return { group: DECKHOUSE, kind: NODE_GROUP.kind, name };
}

const definition = source({
  kind: CRD,
  name: CRD.name,
  metadataOnly: true,
  select: ({ metadata: { uid, creationTimestamp = "" } }) => ({ uid, createdAt: creationTimestamp }),
});

/** The uid of a group's CRD. A group that is older than the CRD is a leftover in a watch that lags behind. */
export function crdOf(group: Group, cluster: Reads): string | undefined {
  const crd = cluster.get(definition, CRD);
  return crd && crd.createdAt <= group.createdAt ? crd.uid : undefined;
}

export interface Provider {
  kind: string;
  version: string | undefined;
  zones: string[];
}

/** The Secret also holds cloud credentials, which go no further than this. */
export const providers = source<Provider | undefined>({
  kind: SECRET,
  namespace: SYSTEM,
  name: PROVIDER.name,
  select(secret) {
    const [kind, version] = [
      decoded(secret, "instanceClassKind"),
      decoded(secret, "instanceClassAPIVersion"),
    ];
    const zones = [decoded(secret, "zones")].flat().filter(isNamed);
    if (!isNamed(kind)) return undefined;
    return { kind, version: isNamed(version) ? groupVersion(version).version : undefined, zones };
  },
});

/** Providers write some keys as JSON and some as plain text. */
function decoded(secret: KubeObject, key: string): unknown {
  const text = Buffer.from(stringAt(secret, "data", key) ?? "", "base64")
    .toString()
    .trim();
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "number" || typeof value === "boolean" ? text : value;
  } catch {
    return text;
  }
}

function isNamed(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

const anyClass = source({ select: (object) => ({ spec: object.spec ?? null }) });

/** Versions spell the same field differently, so a discovery error makes this wait and never try another. */
export function readClass(
  { kind, version }: Provider,
  name: string,
  cluster: Reads,
): { spec: unknown } | undefined {
  const wanted: KindRef = { group: DECKHOUSE, version: version ?? "v1", kind };
  const served = version !== undefined || cluster.served(wanted);
  return cluster.get({ ...anyClass, kind: served ? wanted : { group: DECKHOUSE, kind } }, { name });
}

const CATALOG_NAME = "for-cluster-autoscaler";

const catalogs = source({
  kind: { apiVersion: `${DECKHOUSE}/v1alpha1`, kind: "InstanceTypesCatalog" },
  name: CATALOG_NAME,
  select: (catalog) =>
    Object.fromEntries(
      listAt(catalog, "instanceTypes").map((type) => [
        stringAt(type, "name") ?? "",
        { cpu: dig(type, "cpu"), memory: dig(type, "memory") },
      ]),
    ),
});

export function readCatalog(type: string, cluster: Reads): unknown {
  return dig(cluster.get(catalogs, { name: CATALOG_NAME }), type);
}
