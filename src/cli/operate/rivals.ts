// Who else is at work on a workflow's objects.
import { Unknown, type Reads } from "../../engine/define/cluster.ts";
import { source } from "../../engine/define/source.ts";
import type { Finding, Workload } from "../../engine/define/upkeep.ts";
import type { Workflow } from "../../engine/define/workflow.ts";
import { claimsNamed, type Claim } from "../../engine/leadership/claim.ts";
import { CLUSTER_LEASE_NAMESPACE, leaseName } from "../../engine/leadership/leadership.ts";
import { listAt, numberAt, stringAt } from "../../json/narrow.ts";
import { describe } from "../../kube/objects.ts";
import type { Survey } from "./survey.ts";

const LONGEST_WAIT_MS = 60_000;

export type NamedClaim = Claim & { name: string };

const workloads = source({
  select: ({ kind, metadata: { namespace, name }, spec, status }): Workload[] => {
    const containers = listAt(spec, "template", "spec", "containers").map((container) =>
      [stringAt(container, "image"), ...listAt(container, "command"), ...listAt(container, "args")].join(" "),
    );
    const hasPods = numberAt(spec, "replicas") || numberAt(status, "replicas");
    return hasPods ? [{ kind, namespace, name, containers }] : [];
  },
});

/** Looks in every namespace, because a controller seldom runs in one that it manages. */
export async function runningRivals(survey: Survey, { upkeep }: Workflow): Promise<Finding[]> {
  if (!upkeep?.rivals?.length) return [];
  const list = (cluster: Reads): Workload[] =>
    ["Deployment", "StatefulSet"].flatMap((kind) =>
      cluster.list({ ...workloads, kind: { apiVersion: "apps/v1", kind } }).flat(),
    );
  const running = await survey.read(list, "everywhere");
  return upkeep.rivals.flatMap(({ name, is, level, fix }) =>
    running.filter(is).map((workload) => ({ level, what: `${name} runs as ${describe(workload)}.`, fix })),
  );
}

/** The live Leases of daemons that run the workflow in any of the managed namespaces. */
export function leadingDaemons(survey: Survey, workflow: Workflow): Promise<NamedClaim[]> {
  const name = leaseName(workflow);
  const places = survey.namespaces ? [CLUSTER_LEASE_NAMESPACE, ...survey.namespaces] : [undefined];
  return renewed(survey, (cluster) => places.flatMap((namespace) => claimsOf(cluster, name, namespace)));
}

/** The Leases that the workflow shares with another program, where that program is holding them. */
export function leadingRivals(survey: Survey, workflow: Workflow): Promise<NamedClaim[]> {
  return renewed(survey, (cluster) =>
    (workflow.sharedLeases?.(cluster) ?? []).flatMap(({ name, namespace, holder }) =>
      claimsOf(cluster, name, namespace).filter((claim) => claim.holder !== holder),
    ),
  );
}

export function describeClaim({ holder, namespace, name }: NamedClaim): string {
  return `${holder} holds the Lease ${namespace}/${name}.`;
}

function claimsOf(cluster: Reads, name: string, namespace: string | undefined): NamedClaim[] {
  const claims = cluster.list(claimsNamed(name, namespace));
  return claims.filter(({ holder }) => holder).map((claim) => ({ ...claim, name }));
}

/** Watches until a claim is renewed or all have run out. Their times are not trusted: our clock may be far off. */
async function renewed(survey: Survey, find: (cluster: Reads) => NamedClaim[]): Promise<NamedClaim[]> {
  const stamp = ({ uid, holder, renewTime }: Claim): string => `${uid} ${holder} ${renewTime}`;
  const before = await survey.read(find);
  if (before.length === 0) return [];
  const waitMs = Math.min(Math.max(...before.map(({ durationMs }) => durationMs)), LONGEST_WAIT_MS);
  const [stamps, until] = [new Set(before.map(stamp)), Date.now() + waitMs];
  console.error(`Waiting up to ${waitMs / 1000} s to see whether a Lease is still being renewed.`);
  return survey.read((cluster) => {
    const claims = find(cluster);
    const fresh = claims.filter((claim) => !stamps.has(stamp(claim)));
    if (fresh.length > 0 || claims.length === 0 || cluster.passed(until)) return fresh;
    throw new Unknown("Waiting for a renewal.", false);
  });
}
