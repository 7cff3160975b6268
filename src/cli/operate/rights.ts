import { WATCH, type Right, type Workflow } from "../../engine/define/workflow.ts";
import { CLUSTER_LEASE_NAMESPACE, leaseName } from "../../engine/leadership/leadership.ts";

export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/** The rules of one Role or, without a namespace, of one ClusterRole. */
export interface Grant {
  namespace?: string;
  rules: Rule[];
}

/** A right in the one place where it applies: a namespace, or without one the whole cluster. */
export interface Placed extends Omit<Right, "clusterScoped"> {
  /** What is lost without it, if the daemon works all the same. */
  optional?: string;
}

/** Everything that a daemon needs to run a workflow: what that declares, and what the engine does for it. */
export function rightsOf(workflow: Workflow, namespaces: string[] | undefined): Placed[] {
  return [...(workflow.rights ?? []), ...engineRights(workflow, namespaces)].flatMap(
    ({ clusterScoped, ...right }) =>
      clusterScoped || right.namespace || !namespaces
        ? [right]
        : namespaces.map((namespace) => ({ ...right, namespace })),
  );
}

function engineRights(workflow: Workflow, namespaces: string[] | undefined): (Right & Placed)[] {
  const leases = { group: "coordination.k8s.io", resources: ["leases"] };
  const own = { ...leases, names: [leaseName(workflow)] };
  const namespace = namespaces ? undefined : CLUSTER_LEASE_NAMESPACE;
  return [
    { ...own, verbs: WATCH },
    { ...own, verbs: ["patch"], namespace },
    // RBAC cannot limit a create by name.
    { ...leases, verbs: ["create"], namespace },
    { group: "", resources: ["events"], verbs: ["create"], optional: "no Events are recorded" },
    {
      group: "",
      resources: [namespaces ? "configmaps" : "namespaces"],
      names: [namespaces ? "kube-root-ca.crt" : "kube-system"],
      verbs: ["get"],
      optional: "a state file from another cluster may go unnoticed",
    },
    namespaces
      ? {
          ...own,
          verbs: WATCH,
          namespace: CLUSTER_LEASE_NAMESPACE,
          optional: "a daemon that manages all namespaces goes unseen",
        }
      : {
          group: "apiextensions.k8s.io",
          resources: ["customresourcedefinitions"],
          verbs: ["list", "watch"],
          optional: "a new CRD takes up to 30 s to be noticed",
        },
  ];
}

export function grantsOf(workflow: Workflow, namespaces: string[] | undefined): Grant[] {
  const grants = new Map<string | undefined, Rule[]>();
  for (const { namespace, group, resources, names, verbs } of rightsOf(workflow, namespaces)) {
    const rule = { apiGroups: [group], resources, ...(names && { resourceNames: names }), verbs };
    grants.set(namespace, [...(grants.get(namespace) ?? []), rule]);
  }
  return [...grants].map(([namespace, rules]) => ({ namespace, rules }));
}
