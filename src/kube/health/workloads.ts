import { dig, numberAt, stringAt } from "../../json/narrow.ts";
import {
  conditionOf,
  generationOf,
  notObserved,
  paused,
  verdict,
  when,
  type Health,
  type Rule,
} from "./verdict.ts";

/** Where a workload stands, whatever its kind calls the fields. */
interface Rollout {
  wanted: number;
  available: number;
  /** Old Pods remain, or new ones are missing. */
  unfinished: boolean;
  /** The controller's message, once it has given up. */
  timedOut?: string;
  isPaused?: boolean;
  /** Wanting none is somebody's decision, not a by-product of a rollout or of having no nodes. */
  scalable?: boolean;
}

const count = (object: unknown, field: string): number => numberAt(object, "status", field) ?? 0;
const replicas = (object: unknown): number => numberAt(object, "spec", "replicas") ?? 1;
const rolls = (object: unknown): boolean => stringAt(object, "spec", "updateStrategy", "type") !== "OnDelete";

function judge(object: unknown, rollout: Rollout): Health {
  const { wanted, available, unfinished, timedOut, isPaused, scalable } = rollout;
  const counts = `${available} of ${wanted} available`;
  const failure = when(object, "ReplicaFailure", true);
  if (generationOf(dig(object, "status", "observedGeneration")) === undefined) return notObserved();
  if (timedOut) return verdict("failed", "ProgressDeadlineExceeded", timedOut);
  if (failure) return verdict("degraded", "ReplicaFailure", failure.message);
  if (wanted > 0 && available === 0) return verdict("degraded", "Unavailable", counts);
  if (isPaused) return paused();
  if (available < wanted) return verdict("progressing", "Rollout", counts);
  if (unfinished) return verdict("progressing", "Rollout", `${counts}, still rolling out`);
  if (scalable && wanted === 0) return verdict("ready", "ScaledToZero", "It is scaled to zero");
  return verdict("ready", "Available", counts);
}

export const deployment: Rule = (object) => {
  const wanted = replicas(object);
  const progress = conditionOf(object, "Progressing");
  return judge(object, {
    wanted,
    available: count(object, "availableReplicas"),
    unfinished: count(object, "updatedReplicas") < wanted || count(object, "replicas") > wanted,
    timedOut: progress?.reason === "ProgressDeadlineExceeded" ? progress.message : undefined,
    isPaused: dig(object, "spec", "paused") === true,
    scalable: true,
  });
};

export const statefulSet: Rule = (object) => {
  const wanted = replicas(object);
  const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  const revised =
    stringAt(object, "status", "currentRevision") !== stringAt(object, "status", "updateRevision");
  const updating = rolls(object) && revised && count(object, "updatedReplicas") < wanted - partition;
  return judge(object, {
    wanted,
    available: count(object, "readyReplicas"),
    unfinished: updating || count(object, "replicas") > wanted,
    scalable: true,
  });
};

export const daemonSet: Rule = (object) => {
  const wanted = count(object, "desiredNumberScheduled");
  return judge(object, {
    wanted,
    available: count(object, "numberAvailable"),
    unfinished: rolls(object) && count(object, "updatedNumberScheduled") < wanted,
  });
};

export const replicaSet: Rule = (object) =>
  judge(object, {
    wanted: replicas(object),
    available: count(object, "availableReplicas"),
    unfinished: count(object, "replicas") > replicas(object),
  });
