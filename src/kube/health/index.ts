import { dig, stringAt } from "../../json/narrow.ts";
import { groupVersion } from "../objects.ts";
import { apiService, autoscaler, claim, cronJob, definition, job, pod, service } from "./built-in.ts";
import { general } from "./general.ts";
import { configMap } from "./routemap.ts";
import {
  exists,
  isStale,
  notObserved,
  verdict,
  type Health,
  type HealthContext,
  type Rule,
} from "./verdict.ts";
import { daemonSet, deployment, replicaSet, statefulSet } from "./workloads.ts";

export { statusExpectedOf } from "./general.ts";
export type { Health, HealthContext, HealthState, StatusExpected } from "./verdict.ts";

const RULES: Record<string, Rule> = {
  "/ConfigMap": configMap,
  "/PersistentVolumeClaim": claim,
  "/Pod": pod,
  "/ReplicationController": replicaSet,
  "/Service": service,
  "apiextensions.k8s.io/CustomResourceDefinition": definition,
  "apiregistration.k8s.io/APIService": apiService,
  "apps/DaemonSet": daemonSet,
  "apps/Deployment": deployment,
  "apps/ReplicaSet": replicaSet,
  "apps/StatefulSet": statefulSet,
  "autoscaling/HorizontalPodAutoscaler": autoscaler,
  "batch/CronJob": cronJob,
  "batch/Job": job,
  "extensions/DaemonSet": daemonSet,
  "extensions/Deployment": deployment,
  "extensions/Ingress": exists,
  "extensions/ReplicaSet": replicaSet,
  "networking.k8s.io/Ingress": exists,
  "policy/PodDisruptionBudget": exists,
};

/** Judges any Kubernetes object. It does no I/O and never throws: a field of the wrong type counts as absent. */
export function health(object: unknown, context: HealthContext): Health {
  if (stringAt(object, "metadata", "deletionTimestamp")) {
    return verdict("terminating", "Deleting", "It is being deleted");
  }
  if (isStale(dig(object, "status", "observedGeneration"), object)) return notObserved();
  const { group } = groupVersion(stringAt(object, "apiVersion") ?? "");
  return (RULES[`${group}/${stringAt(object, "kind")}`] ?? general)(object, context);
}
