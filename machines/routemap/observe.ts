import { keyText, Unknown } from "watchkeeper";
import type { Cluster, Meta, ObjectKey, Observed } from "watchkeeper";
import { z } from "zod";
import type { Config } from "./config.ts";
import { finalizerMailbox } from "./finalizer/mailbox.ts";
import { planOutputs, type Plan } from "./outputs.ts";
import { recordSchema } from "./records.ts";
import { renderAll, type Rendering } from "./rendering.ts";
import { FINALIZER } from "./resources.ts";
import { confined, parseSpec, specSchema, type Routemap } from "./spec.ts";
import { visiblePartOf } from "./template-data.ts";
import { ignoredWeights, inspect, signaturesOf, weigh, type Member, type Version } from "./versions.ts";

/** Routing waits this long for a finalizer that is neither added nor refused, as on a paused resource. */
const PATIENCE_MS = 10_000;

export const memorySchema = z.object({
  lastValid: specSchema.optional(),
  /** The resources of the last spec whose templates were all applied. Traffic may still reach them. */
  routed: z.array(
    z.object({ group: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() }),
  ),
  graces: z.record(z.string(), z.number()),
  outputs: z.array(recordSchema),
  protectingSince: z.number().optional(),
  /** As last worked out. The A/B/n service answers from it, and so outlasts a watch that fails. */
  split: z.array(z.object({ weight: z.number(), signature: z.string() })).optional(),
});
export type Memory = z.infer<typeof memorySchema>;

export interface Observation {
  /** Absent once the routemap is deleted, or is no longer labelled as one. */
  self?: Meta;
  reported?: Routemap["reported"];
  /** Why `strSpec` cannot be used. The rest then follows the last valid one, if any is known. */
  invalid?: string;
  /** Why a type that the routemap uses cannot be read. */
  unreadable?: string;
  versions: Version[];
  ignoredWeights?: string[];
  /** A resource whose finalizer is still to be added or, for a routemap that is gone, removed. */
  awaited?: ObjectKey;
  plan?: Plan;
}

export function observe(
  routemap: Routemap,
  cluster: Cluster,
  memory: Memory,
  config: Config,
): Observed<Observation, Memory> {
  const { self, reported } = routemap;
  if (self.deleting) return observeGone(cluster, memory);
  const declared = cluster.memo(parseSpec, routemap.strSpec);
  // The remembered spec is checked too: it may date from before `clusterScoped` was turned off.
  const checked = [declared, memory.lastValid].map((one) =>
    config.clusterScoped ? one : one && confined(one, self.namespace),
  );
  const spec = checked.find((one) => typeof one === "object");
  const invalid = typeof checked[0] === "string" ? checked[0] : undefined;
  const unrouted: Observation = { self, reported, invalid, versions: [] };
  if (!spec) {
    use(cluster, [], memory.routed, false);
    return { observation: unrouted, memory: { ...memory, split: undefined } };
  }

  const { members, graces } = inspect(spec, self.namespace, cluster, config, memory.graces);
  const all = members.flat();
  const versions = weigh(spec, members);
  const signatures = cluster.memo(
    signaturesOf,
    members.map((own) => own.map(({ resource }) => resource?.content)),
  );
  const split = versions.map(({ weight }, i) => ({ weight, signature: signatures[i] ?? "" }));
  const render = (): Rendering => cluster.memo(renderAll, visiblePartOf(routemap), spec, split);
  const known = { cluster, config, remembered: memory.outputs };
  const plan =
    all.find(({ unreadable }) => unreadable)?.unreadable ??
    cluster.attempt(() => planOutputs(routemap, render(), known));
  if (typeof plan === "string" || plan instanceof Unknown) {
    use(cluster, all, memory.routed, false);
    const unreadable = typeof plan === "string" ? plan : plan.message;
    return { observation: { ...unrouted, unreadable }, memory: { ...memory, lastValid: spec } };
  }

  const routed = plan.routed ? all.flatMap(({ key }) => key ?? []) : memory.routed;
  const refused = use(cluster, all, routed, plan.routed);
  const exposed = members
    .flatMap((own, i) => (versions[i]?.weight && !plan.routed ? own : []))
    .find((member) => isUnprotected(member) && !refused.has(member));
  const protectingSince = exposed && (memory.protectingSince ?? cluster.now);
  const awaited = protectingSince && !cluster.passed(protectingSince + PATIENCE_MS) ? exposed.key : undefined;
  return {
    observation: {
      self,
      reported,
      invalid,
      versions,
      ignoredWeights: ignoredWeights(spec, members),
      awaited,
      plan,
    },
    memory: { lastValid: spec, routed, graces, outputs: plan.records, protectingSince, split },
  };
}

/** Needs neither a valid spec nor readable resources. The garbage collector removes the outputs. */
export function observeGone(cluster: Cluster, memory: Memory): Observed<Observation, Memory> {
  const held = memory.routed.filter((key) => cluster.ask(finalizerMailbox, key, "release") !== "released");
  return {
    observation: { versions: [], awaited: held[0] },
    memory: { routed: held, graces: {}, outputs: [] },
  };
}

/** Tells the owner of each resource's finalizer that we use it. Gives the members that cannot get one. */
function use(cluster: Cluster, members: Member[], formerly: ObjectKey[], routed: boolean): Set<Member> {
  const refused = new Set<Member>();
  const listed = new Set<string>();
  for (const member of members) {
    const { key, ailment } = member;
    if (!key) continue;
    listed.add(keyText(key));
    const drained = routed && (ailment === "missing" || ailment === "terminating");
    if (cluster.ask(finalizerMailbox, key, drained ? "drained" : "hold") === "failed") refused.add(member);
  }
  for (const key of formerly) if (!listed.has(keyText(key))) cluster.ask(finalizerMailbox, key, "hold");
  return refused;
}

function isUnprotected({ resource }: Member): boolean {
  return resource !== undefined && !resource.self.deleting && !resource.self.finalizers.includes(FINALIZER);
}
