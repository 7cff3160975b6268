import {
  byteOrder,
  isKubeObject,
  keyText,
  listAt,
  stringAt,
  type Cluster,
  type Fields,
  type Manifest,
  type Meta,
  type ObjectKey,
  type Observed,
} from "watchkeeper";
import { z } from "zod";
import { APPLICATION, type GroupKind } from "../kinds.ts";
import { readSettings, type Options } from "../settings.ts";
import { driftOf, selectorKeys } from "./drift.ts";
import { existingApplications, workloads, type Workload } from "./sources.ts";
import { AUTO_CREATED, PART_OF, wishesOf, type Wish } from "./wishes.ts";

/** How long a list from the server counts as fresh. */
const FRESH_MS = 30_000;

/** By kind: when the server was last asked, and whether a workload wanted this Application. */
export const memorySchema = z.record(z.string(), z.object({ at: z.number(), wanted: z.boolean() }));
export type Memory = z.infer<typeof memorySchema>;

export interface Observation {
  key: ObjectKey;
  /** The auto-created Application, if there is one. */
  existing?: Meta;
  /** The workload that defines it. */
  definer?: Workload["self"];
  missing?: Manifest;
  drift?: Fields;
  refusals: { source: Workload["self"]; message: string }[];
  /** The setting that keeps Watchkeeper from acting. */
  heldBy?: string;
  /** For one that no cached workload wants: the kinds still to be listed, and whether a list disagrees. */
  orphan?: { unlisted: GroupKind[]; stillWanted: boolean };
}

export function observe(
  key: ObjectKey,
  cluster: Cluster,
  memory: Memory,
  options: Options,
): Observed<Observation, Memory> {
  const settings = readSettings(cluster, options);
  const stands = (wish: Wish): boolean => wish.name === key.name && (settings.partOf || !wish.needsPartOf);
  const sources = workloads
    .flatMap((from) => cluster.list(from, { namespace: key.namespace, key: keyText(key) }))
    .sort(byAge);
  const found = cluster.get(existingApplications, key);
  const existing = found?.ours ? found : undefined;
  const seen = (rest: Partial<Observation>): Observed<Observation, Memory> => ({
    observation: { key, existing: existing?.self, refusals: [], ...rest },
    memory: {},
  });
  if (!existing && sources.length === 0) return seen({});
  if (!settings.covers(key.namespace ?? ""))
    return seen({ heldBy: "its namespace is not in app-namespaces" });

  const claims = sources.flatMap(({ self, wishes }) =>
    wishes
      .filter(stands)
      .slice(0, 1)
      .map((wish) => ({ source: self, wish })),
  );
  if (claims.length === 0) {
    const fromPartOf = !existing || sources.length > 0 || selectorKeys(existing).includes(PART_OF);
    if (fromPartOf && !settings.partOf) return seen({ heldBy: "applications.autoCreate.partOf is off" });
    const lists = freshLists(cluster, memory, key.name);
    const unlisted = workloads.map(({ kind }) => kind).filter(({ kind }) => !lists[kind]);
    return {
      ...seen({ orphan: { unlisted, stillWanted: Object.values(lists).some(({ wanted }) => wanted) } }),
      memory: lists,
    };
  }

  const taken = found && !found.ours ? `it exists without the label ${AUTO_CREATED}: "true"` : undefined;
  const refusals = claims.flatMap(({ source, wish: { invalid = taken } }) =>
    invalid
      ? [{ source, message: `The Application ${key.name} is not created or updated: ${invalid}.` }]
      : [],
  );
  const claim = taken ? undefined : claims.find(({ wish }) => !wish.invalid);
  if (!claim) return seen({ refusals });
  const wish = {
    ...claim.wish,
    kinds: claim.wish.kinds.length > 0 ? claim.wish.kinds : options.autoCreate.kinds,
  };
  const change = existing ? { drift: driftOf(existing, wish) } : { missing: manifestOf(cluster, key, wish) };
  return seen({ refusals, definer: claim.source, ...change });
}

function byAge(a: Workload, b: Workload): number {
  return (
    byteOrder(a.createdAt, b.createdAt) ||
    byteOrder(a.self.kind, b.self.kind) ||
    byteOrder(a.self.name, b.self.name)
  );
}

function manifestOf(
  cluster: Cluster,
  { namespace, name }: ObjectKey,
  { labels, selector, kinds }: Wish,
): Manifest {
  const apiVersion = cluster.served(APPLICATION)?.apiVersion ?? `${APPLICATION.group}/v1beta1`;
  return {
    apiVersion,
    kind: APPLICATION.kind,
    metadata: { namespace, name, labels },
    spec: { selector, componentKinds: kinds },
  };
}

function freshLists(cluster: Cluster, memory: Memory, name: string): Memory {
  const lists = { ...memory };
  for (const outcome of cluster.outcomes) {
    if (outcome.result !== "done" || outcome.effect.type !== "list") continue;
    const wanted = listAt(outcome, "value")
      .filter(isKubeObject)
      .flatMap(wishesOf)
      .some((wish) => wish.name === name);
    lists[stringAt(outcome.effect.kind, "kind") ?? ""] = { at: cluster.now, wanted };
  }
  return Object.fromEntries(Object.entries(lists).filter(([, { at }]) => !cluster.passed(at + FRESH_MS)));
}
