import { metaOf, Unknown } from "watchkeeper";
import type { Cluster, Meta, ObjectKey, Observed, Outcome, Ref } from "watchkeeper";
import { z } from "zod";
import type { Config } from "../config.ts";
import { FINALIZER, versionResources } from "../resources.ts";
import { CONFIG_MAP } from "../spec.ts";
import { finalizerMailbox } from "./mailbox.ts";

/** A broken template must not block a deletion for ever. */
const DRAIN_MS = 5 * 60_000;

export const memorySchema = z.object({
  /** Our finalizer may be on it. This is how one that has lost its label, and so left the watch, is still freed. */
  held: z.boolean(),
  /** `held` has been seen, in the watch or by a read. It is not after a failover, or without the state file. */
  checked: z.boolean().optional(),
  /** What the server last said of an object that the watch does not show. */
  unwatched: z
    .object({ uid: z.string(), resourceVersion: z.string(), finalizers: z.array(z.string()) })
    .optional(),
  drainingSince: z.number().optional(),
});
export type Memory = z.infer<typeof memorySchema>;

export interface Observation {
  key: ObjectKey;
  /** Absent if the kind is not served. */
  target?: Ref & { uid?: string };
  unreadable?: string;
  /** Absent if the object is not in the watch and has not been read. */
  finalizers?: string[];
  /** Given only where the engine has no version of its own to guard a write with. */
  resourceVersion?: string;
  held: boolean;
  /** It is not in the watch, and may have lost its label while an earlier process held it. */
  unchecked: boolean;
  /** It is being deleted, or is not in the watch. */
  leaving: boolean;
  /** The routemaps that list it. */
  users: string[];
  /** Of those, the ones that may still send it traffic although it is leaving. */
  undrained: (Ref & { uid: string })[];
  timedOut: boolean;
  /** Some routemap has not been observed yet, and may turn out to use it. */
  uncertain: boolean;
  failure?: string;
}

export function observe(
  key: ObjectKey,
  cluster: Cluster,
  before: Memory,
  config: Config,
): Observed<Observation, Memory> {
  const memory = cluster.outcomes.reduce(learn, before);
  const requests = cluster.requests(finalizerMailbox);
  const users = requests.filter(({ body }) => body !== "release");
  const found = cluster.attempt(() => find(key, cluster, config));
  const { target, self } = found instanceof Unknown ? {} : found;
  const unreadable = found instanceof Unknown ? found.message : undefined;

  const unwatched = self ? undefined : memory.unwatched;
  const held = self
    ? self.finalizers.includes(FINALIZER)
    : memory.held && (target ?? unreadable) !== undefined;
  const checked = self !== undefined || memory.checked;
  const unchecked = !checked && !held && target !== undefined;
  const leaving = !unreadable && (self?.deleting ?? true);
  const undrained = held && leaving ? users.filter(({ body }) => body === "hold") : [];
  // A paused routemap makes no attempt, so it has not failed.
  const failing = undrained.length > 0 && undrained.every(({ paused }) => !paused);
  const drainingSince = failing ? (memory.drainingSince ?? cluster.now) : undefined;
  const failure = cluster.failures[0]?.message;

  for (const request of requests) {
    if (request.body === "release" && (!(held || unchecked) || users.length > 0))
      cluster.answer(request, "released");
    else if (failure && !held) cluster.answer(request, "failed");
  }
  const adding = !leaving && !unreadable && users.length > 0;
  return {
    observation: {
      key,
      target: target && { uid: (self ?? unwatched)?.uid, ...target },
      unreadable,
      finalizers: (self ?? unwatched)?.finalizers,
      resourceVersion: unwatched?.resourceVersion,
      held,
      unchecked,
      leaving,
      users: users.map(({ from }) => from.name),
      undrained: undrained.map(({ from: { namespace, name, uid } }) => ({
        ...CONFIG_MAP,
        namespace,
        name,
        uid,
      })),
      timedOut: drainingSince !== undefined && cluster.passed(drainingSince + DRAIN_MS),
      uncertain: held && !adding && !cluster.allAsked(),
      failure,
    },
    memory: { held: held || adding, checked, unwatched, drainingSince },
  };
}

function find(key: ObjectKey, cluster: Cluster, { types }: Config): { target?: Ref; self?: Meta } {
  const { group, kind, namespace, name } = key;
  const type = [...types.values()].find(
    (candidate) => candidate.kind.group === group && cluster.served(candidate.kind)?.kind === kind,
  );
  const served = cluster.served(type?.kind ?? { group, kind });
  return {
    target: served && { apiVersion: served.apiVersion, kind, namespace, name },
    self: type && cluster.get({ ...versionResources, kind: type.kind }, key)?.self,
  };
}

/** Takes in what the server answered. */
function learn(memory: Memory, outcome: Outcome): Memory {
  if (outcome.result === "failed") return memory;
  const object = outcome.result === "gone" ? undefined : outcome.object;
  // The reply to removing the last finalizer may still list it.
  const released = outcome.name === "removeFinalizer" && outcome.result === "done";
  if (released || !object?.metadata.finalizers?.includes(FINALIZER)) return { held: false, checked: true };
  const { uid, finalizers } = metaOf(object);
  return {
    drainingSince: memory.drainingSince,
    held: true,
    checked: true,
    unwatched: { uid, finalizers, resourceVersion: object.metadata.resourceVersion },
  };
}
