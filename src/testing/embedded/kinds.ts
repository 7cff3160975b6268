import { dig, listAt, stringAt, type Fields } from "../../json/narrow.ts";
import type { ApiResource } from "../../kube/client.ts";
import { groupVersion } from "../../kube/objects.ts";
import { notModelled } from "./refusal.ts";

export interface Kind extends ApiResource {
  custom: boolean;
  /** Whether `metadata.generation` counts changes. */
  counted: boolean;
  schema?: unknown;
}

export const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

const VERBS = ["create", "delete", "get", "list", "patch", "update", "watch"];

type Trait = "cluster" | "status" | "counted";

const BUILT_IN: Record<string, Record<string, Trait[]>> = {
  v1: {
    ConfigMap: [],
    Event: [],
    Namespace: ["cluster", "status"],
    Node: ["cluster", "status"],
    PersistentVolumeClaim: ["status"],
    Pod: ["status", "counted"],
    Secret: [],
    Service: ["status"],
    ServiceAccount: [],
  },
  "apps/v1": {
    DaemonSet: ["status", "counted"],
    Deployment: ["status", "counted"],
    ReplicaSet: ["status", "counted"],
    StatefulSet: ["status", "counted"],
  },
  "batch/v1": { CronJob: ["status", "counted"], Job: ["status", "counted"] },
  "networking.k8s.io/v1": { Ingress: ["status", "counted"], NetworkPolicy: ["counted"] },
  "coordination.k8s.io/v1": { Lease: [] },
  [CRD.apiVersion]: { [CRD.kind]: ["cluster", "status", "counted"] },
};

export const BUILT_IN_KINDS: Kind[] = Object.entries(BUILT_IN).flatMap(([apiVersion, kinds]) =>
  Object.entries(kinds).map(([kind, traits]) => kindFrom(apiVersion, kind, traits)),
);

export function kindFrom(apiVersion: string, kind: string, traits: Trait[]): Kind {
  return {
    ...groupVersion(apiVersion),
    apiVersion,
    kind,
    plural: pluralOf(kind),
    namespaced: !traits.includes("cluster"),
    verbs: VERBS,
    subresources: traits.includes("status") ? ["status"] : [],
    shortNames: [],
    custom: false,
    counted: traits.includes("counted"),
  };
}

/** The usual plural. A CRD may choose another. */
function pluralOf(kind: string): string {
  const stem = kind.toLowerCase().replace(/(?<=[^aeiou])y$/, "ie");
  return /(s|x|ch|sh)$/.test(stem) ? `${stem}es` : `${stem}s`;
}

/** What a CustomResourceDefinition serves, the stored version first. */
export function kindsOf(crd: unknown): Kind[] {
  const spec = dig(crd, "spec");
  const versions = listAt(spec, "versions").filter((version) => dig(version, "served") === true);
  if (versions.length > 1 && dig(spec, "conversion", "strategy") === "Webhook")
    throw notModelled("conversion webhooks");
  const group = stringAt(spec, "group") ?? "";
  return versions
    .sort((a, b) => Number(dig(b, "storage")) - Number(dig(a, "storage")))
    .map((served) => ({
      group,
      version: stringAt(served, "name") ?? "",
      apiVersion: `${group}/${stringAt(served, "name")}`,
      kind: stringAt(spec, "names", "kind") ?? "",
      plural: stringAt(spec, "names", "plural") ?? "",
      namespaced: dig(spec, "scope") === "Namespaced",
      verbs: VERBS,
      subresources: dig(served, "subresources", "status") ? ["status"] : [],
      shortNames: listAt(spec, "names", "shortNames").map(String),
      custom: true,
      counted: true,
      schema: dig(served, "schema", "openAPIV3Schema"),
    }));
}

/** The aggregated discovery document for some kinds. */
export function discoveryOf(kinds: Kind[]): Fields {
  const items = [...new Set(kinds.map(({ group }) => group))].map((name) => {
    const inGroup = kinds.filter(({ group }) => group === name);
    const versions = [...new Set(inGroup.map(({ version }) => version))].map((version) => ({
      version,
      resources: inGroup.filter((kind) => kind.version === version).map(discoveryEntry),
    }));
    return { metadata: { name }, versions };
  });
  return { kind: "APIGroupDiscoveryList", items };
}

function discoveryEntry({ plural, kind, namespaced, verbs, shortNames, subresources }: Kind): Fields {
  return {
    resource: plural,
    responseKind: { kind },
    scope: namespaced ? "Namespaced" : "Cluster",
    verbs,
    shortNames,
    subresources: subresources.map((subresource) => ({ subresource })),
  };
}
