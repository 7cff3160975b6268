import { keyText } from "watchkeeper";
import { annotation, commaSeparated, CRD, groupKind, idOf, type AnyObject } from "../kinds.ts";

const BEFORE_KINDS = "mia-platform.eu/apply-before-kinds";
const DEPENDS_ON = "config.kubernetes.io/depends-on";
const [WORKLOADS, OTHERS] = [5, 6];
const JUST_AFTER = 2 ** -16;

const rbac = (kind: string): string => `${kind}.rbac.authorization.k8s.io`;
const secrets = (kind: string): string => `${kind}.external-secrets.io`;
const admission = (kind: string): string => `${kind}.admissionregistration.k8s.io`;

const KINDS_BY_STAGE = [
  ["Namespace", CRD],
  [
    "ResourceQuota",
    "LimitRange",
    "NetworkPolicy.networking.k8s.io",
    "PodDisruptionBudget.policy",
    "PriorityClass.scheduling.k8s.io",
    "StorageClass.storage.k8s.io",
    "IngressClass.networking.k8s.io",
    "RuntimeClass.node.k8s.io",
    "ServiceAccount",
    rbac("Role"),
    rbac("ClusterRole"),
  ],
  [rbac("RoleBinding"), rbac("ClusterRoleBinding"), secrets("SecretStore"), secrets("ClusterSecretStore")],
  [
    "Secret",
    "ConfigMap",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Service",
    secrets("ExternalSecret"),
    "SecretProviderClass.secrets-store.csi.x-k8s.io",
  ],
  [
    "Pod",
    "ReplicationController",
    "ReplicaSet.apps",
    "Deployment.apps",
    "DaemonSet.apps",
    "StatefulSet.apps",
    "Job.batch",
    "CronJob.batch",
  ],
  [],
  [
    "APIService.apiregistration.k8s.io",
    admission("MutatingWebhookConfiguration"),
    admission("ValidatingWebhookConfiguration"),
    admission("ValidatingAdmissionPolicyBinding"),
  ],
];
const STAGES = new Map(KINDS_BY_STAGE.flatMap((kinds, i) => kinds.map((kind) => [kind, i + 1] as const)));
const STAGES_BY_BARE_KIND = new Map([...STAGES].map(([kind, stage]) => [kind.replace(/\..*/, ""), stage]));

export function isWorkload(object: AnyObject): boolean {
  return STAGES.get(groupKind(object)) === WORKLOADS;
}

function ownStage(object: AnyObject): number {
  const stage = STAGES.get(groupKind(object)) ?? OTHERS;
  const named = commaSeparated(annotation(object, BEFORE_KINDS));
  if (named.length === 0 || stage === 1) return stage;
  // Nothing can be written before its Namespace and its CRD.
  return Math.max(2, Math.min(...named.map((kind) => STAGES_BY_BARE_KIND.get(kind) ?? OTHERS))) - 0.5;
}

/** The ids of the objects that this one must follow, each with its text as written. */
export function dependenciesOf(object: AnyObject): { id: string; text: string }[] {
  return commaSeparated(annotation(object, DEPENDS_ON)).map((text) => {
    const [, group = "", namespace, kind = "", name = ""] =
      /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(text) ?? [];
    return { id: keyText({ group, kind, namespace, name }), text };
  });
}

/** Groups items into stages, the earliest first. A dependency that is absent or circular is refused, then ignored. */
export function inStages<T>(
  items: readonly T[],
  objectOf: (item: T) => AnyObject,
  refuse: (item: T, problem: string) => void = () => {},
): T[][] {
  const byId = new Map(items.map((item) => [idOf(objectOf(item)), item]));
  const ranks = new Map<T, number>();
  const visiting = new Set<T>();

  function rankOf(item: T): number {
    const known = ranks.get(item);
    if (known !== undefined) return known;
    let rank = ownStage(objectOf(item));
    visiting.add(item);
    for (const { id, text } of dependenciesOf(objectOf(item))) {
      const target = byId.get(id);
      if (!target)
        refuse(item, `it depends on ${text}, which is not in the input (as group/[namespaces/NS/]Kind/name)`);
      else if (visiting.has(target)) refuse(item, `it depends on ${text}, which makes a cycle`);
      else rank = Math.max(rank, rankOf(target) + JUST_AFTER);
    }
    visiting.delete(item);
    ranks.set(item, rank);
    return rank;
  }

  const stages = new Map<number, T[]>();
  for (const item of items) {
    const rank = rankOf(item);
    if (!stages.get(rank)?.push(item)) stages.set(rank, [item]);
  }
  return [...stages].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}
