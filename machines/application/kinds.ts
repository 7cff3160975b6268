import { listAt, stringAt, type ApiResource, type Reads } from "watchkeeper";

/** An item of `spec.componentKinds`. */
export interface GroupKind {
  group: string;
  kind: string;
}

export const APPLICATION: GroupKind = { group: "app.k8s.io", kind: "Application" };

/** The kinds that are recognised under a wrong or outdated group, which is how most manifests list them. */
export const WELL_KNOWN: Record<string, string[]> = {
  "": [
    "ConfigMap",
    "Endpoints",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "ReplicationController",
    "Secret",
    "Service",
    "ServiceAccount",
  ],
  apps: ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
  batch: ["CronJob", "Job"],
  "networking.k8s.io": ["Ingress", "NetworkPolicy"],
  autoscaling: ["HorizontalPodAutoscaler"],
  policy: ["PodDisruptionBudget"],
  "rbac.authorization.k8s.io": ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
  "storage.k8s.io": ["CSIDriver", "StorageClass"],
  "apiextensions.k8s.io": ["CustomResourceDefinition"],
  "app.k8s.io": ["Application"],
  "route.openshift.io": ["Route"],
};

const HOMES = new Map(
  Object.entries(WELL_KNOWN).flatMap(([group, kinds]) => kinds.map((kind) => [kind, group])),
);
const BARE_VERSION = /^v\d+((alpha|beta)\d+)?$/;

/** `Deployment.apps`, or `Service` in the core group. */
export function kindName({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** Each kind once, with no field but `group` and `kind`. */
export function distinct(kinds: GroupKind[]): GroupKind[] {
  return [...new Map(kinds.map(({ group, kind }) => [kindName({ group, kind }), { group, kind }])).values()];
}

export function among(kinds: GroupKind[]): (kind: GroupKind) => boolean {
  const names = new Set(kinds.map(kindName));
  return (kind) => names.has(kindName(kind));
}

export function componentKindsOf(application: unknown): GroupKind[] {
  return listAt(application, "spec", "componentKinds").map((entry) => ({
    group: (stringAt(entry, "group") ?? "").replace(/\/.*/s, "").replace(BARE_VERSION, ""),
    kind: stringAt(entry, "kind") ?? "",
  }));
}

/** Reads `group/Kind`, or a well-known `Kind`. */
export function parseKind(text: string): GroupKind | undefined {
  const [, group = HOMES.get(text), kind = text] = /^([a-z0-9.-]*)\/([A-Z][\w-]*)$/.exec(text) ?? [];
  return group === undefined ? undefined : { group, kind };
}

/** What an entry means if its own group does not serve the kind. */
export function fallbackOf({ group, kind }: GroupKind): GroupKind {
  const home = HOMES.get(kind);
  if (home !== undefined && (!group.includes(".") || home.endsWith(`.${group}`)))
    return { group: home, kind };
  return { group: group === "core" ? "" : group, kind };
}

/** The resource that an entry means, and whether the entry names its group. `undefined` if it is not served. */
export function resolve(
  cluster: Pick<Reads, "served">,
  entry: GroupKind,
): { resource: ApiResource; exact: boolean } | undefined {
  // Only a group with a dot can come from a CRD. Asking after `core` would merely log that it is not served.
  const candidates = entry.group.includes(".") ? [entry, fallbackOf(entry)] : [fallbackOf(entry)];
  for (const candidate of candidates) {
    const resource = cluster.served(candidate);
    if (resource?.verbs.includes("list") && resource.verbs.includes("watch")) {
      return { resource, exact: resource.group === entry.group };
    }
  }
  return undefined;
}
