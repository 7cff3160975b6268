import objectHash from "object-hash";
import { canonicalJson, stringAt, Unknown, type ObjectKey, type Reads } from "watchkeeper";
import type { Config } from "./config.ts";
import { versionResources, WEIGHT_ANNOTATION, type Resource } from "./resources.ts";
import { HEAVIEST, type DeclaredResource, type Spec } from "./spec.ts";

/** How long a resource that was available may lag behind its generation, so that scaling does not drop it. */
const GRACE_MS = 10_000;

export type Ailment = "unknownType" | "missing" | "terminating" | "conditionNotMet" | "staleGeneration";

/** A declared resource, as the cluster has it. */
export interface Member {
  /** `deploy/shop-0`. */
  label: string;
  /** Absent if its type is not configured or not served. */
  key?: ObjectKey;
  resource?: Resource;
  ailment?: Ailment;
  /** Why nothing is known of it. */
  unreadable?: string;
}

export interface Version {
  available: boolean;
  /** Its first failing resource, and what ails it. */
  reason?: string;
  blocker?: ObjectKey;
  weight: number;
}

/** The resources that count as available: 0 for a sound one, and for a lagging one the end of its grace. */
export type Graces = Record<string, number>;

/** Each version's resources. */
export function inspect(
  spec: Spec,
  namespace: string | undefined,
  cluster: Reads,
  { types }: Config,
  before: Graces,
): { members: Member[][]; graces: Graces } {
  const graces: Graces = {};
  const inspectOne = (declared: DeclaredResource): Member => {
    const { gvrShort, name } = declared;
    const [label, type] = [`${gvrShort}/${name}`, types.get(gvrShort)];
    const served = type && cluster.attempt(() => cluster.served(type.kind));
    if (served instanceof Unknown) return { label, unreadable: served.message };
    if (!type || served?.namespaced === false) return { label, ailment: "unknownType" };
    if (!served) return { label, ailment: "missing" };

    const key = { group: served.group, kind: served.kind, namespace: declared.namespace || namespace, name };
    const resource = cluster.attempt(() => cluster.get({ ...versionResources, kind: type.kind }, key));
    if (resource instanceof Unknown) return { label, key, unreadable: resource.message };
    if (!resource) return { label, key, ailment: "missing" };

    const [ailment, id] = [ailmentOf(resource, type.conditions), `${gvrShort}/${resource.self.uid}`];
    const graceEnd = ailment === "staleGeneration" && id in before && (before[id] || cluster.now + GRACE_MS);
    if (ailment && (!graceEnd || cluster.passed(graceEnd))) return { label, key, resource, ailment };
    graces[id] = graceEnd || 0;
    return { label, key, resource };
  };
  return { members: spec.versions.map(({ resources }) => resources.map(inspectOne)), graces };
}

function ailmentOf({ self, conditions }: Resource, required: string[]): Ailment | undefined {
  if (self.deleting) return "terminating";
  const verdicts = required.map((type) => stringAt(conditions, type.toLowerCase()));
  if (verdicts.includes(undefined)) return "conditionNotMet";
  return verdicts.includes("stale") ? "staleGeneration" : undefined;
}

export function weigh(spec: Spec, members: Member[][]): Version[] {
  const versions = members.map((own, i): Version => {
    const failing = own.find(({ ailment }) => ailment);
    if (!failing) return { available: true, weight: wantedWeight(spec, members, i) };
    const reason = `${failing.label}: ${failing.ailment}`;
    return { available: false, reason, blocker: failing.key, weight: 0 };
  });
  // A route needs somewhere to go.
  if (versions[0] && versions.every(({ weight }) => weight === 0)) versions[0].weight = 1;
  return versions;
}

/** A sentence for each weight annotation that has no effect. */
export function ignoredWeights(spec: Spec, members: Member[][]): string[] {
  return members.flatMap((own, i) =>
    own.flatMap(({ label, resource }, position) => {
      const annotation = resource?.weight;
      if (annotation === undefined) return [];
      const [weight, subject] = [parseWeight(annotation), `${WEIGHT_ANNOTATION} on ${label} is ignored`];
      if (weight === undefined) return `${subject}: it must be a whole number from 0 to ${HEAVIEST}.`;
      return position > 0 && weight !== wantedWeight(spec, members, i)
        ? `${subject}: only the first resource of a version, ${own[0]?.label}, sets its weight.`
        : [];
    }),
  );
}

function wantedWeight(spec: Spec, members: Member[][], i: number): number {
  return parseWeight(members[i]?.[0]?.resource?.weight) ?? spec.versions[i]?.weight ?? 1;
}

function parseWeight(annotation = ""): number | undefined {
  return /^\d+$/.test(annotation) && Number(annotation) <= HEAVIEST ? Number(annotation) : undefined;
}

/**
 * From the `content` of each version's resources. A version that lacks one has no signature. A/B/n users are assigned
 * by it, so it must stay the same across releases.
 */
export function signaturesOf(versions: (string | undefined)[][]): string[] {
  return versions.map((contents) => {
    if (contents.includes(undefined)) return "";
    const hex = objectHash(canonicalJson(contents), { algorithm: "sha256" });
    return BigInt(`0x${hex.slice(0, 16)}`).toString();
  });
}
