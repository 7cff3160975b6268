import { WATCH, type Right } from "watchkeeper";
import { APPLICATION, WELL_KNOWN } from "./kinds.ts";
import { CONFIG_NAME, type Options } from "./settings.ts";

const CLUSTER_SCOPED =
  /^(Cluster.*|Namespace|Node|PersistentVolume|CSIDriver|StorageClass|CustomResourceDefinition)$/;

function pluralOf(kind: string): string {
  return kind.toLowerCase().replace(/y$/, "ie").replace(/ss$/, "sse").replace(/s?$/, "s");
}

/**
 * Covers the well-known kinds and Subscriptions, but not Secrets: the right to list those is the right to read them.
 * Whoever may patch a workload can run code as its account, so that right takes a setting that asks for it.
 */
export function rights({
  annotateMembers,
  foreignMembers,
  ownerRefs,
  namespaces,
  configNamespace,
}: Options): Right[] {
  const kinds = Object.entries({ ...WELL_KNOWN, "messaging.knative.dev": ["Subscription"] });
  const on = (clusterScoped: boolean, verbs: string[]): Right[] =>
    kinds.flatMap(([group, all]) => {
      const resources = all
        .filter((kind) => kind !== "Secret" && CLUSTER_SCOPED.test(kind) === clusterScoped)
        .map(pluralOf);
      return resources.length > 0 ? [{ group, resources, verbs, clusterScoped }] : [];
    });
  const { group } = APPLICATION;
  const definitions = {
    group: "apiextensions.k8s.io",
    resources: ["customresourcedefinitions"],
    verbs: WATCH,
    clusterScoped: true,
  };
  return [
    { group, resources: ["applications"], verbs: [...WATCH, "create", "patch", "delete"] },
    { group, resources: ["applications/status"], verbs: ["patch"] },
    ...(ownerRefs ? [{ group, resources: ["applications/finalizers"], verbs: ["update"] }] : []),
    {
      group: "",
      resources: ["configmaps"],
      names: [CONFIG_NAME],
      verbs: WATCH,
      // Otherwise cluster-wide, because the namespace need not exist, and then cannot hold a Role.
      ...(namespaces?.includes(configNamespace) ? { namespace: configNamespace } : { clusterScoped: true }),
    },
    ...(namespaces ? [] : [definitions]),
    ...on(false, annotateMembers || ownerRefs ? [...WATCH, "patch"] : WATCH),
    ...((foreignMembers ?? !namespaces) ? on(true, WATCH) : []),
  ];
}
