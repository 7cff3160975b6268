import { metaOf, readYaml, source, type Cluster, type Managed, type Meta, type Observed } from "watchkeeper";
import { z } from "zod";

export const WEIGHT = "iter8.tools/weight";

export const spec = z.object({
  /** A routemap with two versions. */
  routemap: z.string().min(1),
  /** The Deployments that come first in its versions 0 and 1. */
  stable: z.string().min(1),
  candidate: z.string().min(1),
  steps: z.array(z.int().min(1).max(100)).min(1).default([5, 25, 50, 100]),
  waitSeconds: z.int().min(0).default(300),
});

/** `status.rollout`. It is in the cluster, not in memory, so that a standby carries on from it. */
const rollout = z.object({
  /** A new generation starts over. */
  generation: z.int(),
  /** 0 before the first step, and one more than there are steps once the last has passed. */
  step: z.int().min(0),
  /** When this step's weights were found on the route. */
  since: z.iso.datetime().optional(),
  rolledBack: z.boolean().optional(),
});
export type Rollout = z.infer<typeof rollout>;

/** What the routemap machine says of a routemap. */
const report = z.object({
  state: z.string(),
  weights: z.array(z.number()),
  versions: z.array(z.object({ available: z.boolean() })),
});

const routemaps = source({
  kind: { apiVersion: "v1", kind: "ConfigMap" },
  labels: { "iter8.tools/kind": "routemap" },
  select: ({ metadata }) =>
    report.safeParse(
      readYaml(metadata.annotations?.["watchkeeper.dev/status"] ?? "", metadata.name)[0]?.value,
    ).data,
});

const deployments = source({
  kind: { apiVersion: "apps/v1", kind: "Deployment" },
  labels: { "iter8.tools/watch": "true" },
  select: (object) => ({ ...metaOf(object), weight: object.metadata.annotations?.[WEIGHT] }),
});

export interface Observation {
  self: Managed<typeof spec>;
  rollout: Rollout;
  /** The candidate's share of the traffic at this step. */
  percent: number;
  /** The Deployments whose weight is not this step's. */
  misweighted: { deployment: Meta; weight: number }[];
  /** Absent while the routemap reports nothing of the candidate. */
  route?: { candidateAvailable: boolean; current: boolean };
  finished: boolean;
  waitOver: boolean;
}

export function observe(self: Managed<typeof spec>, cluster: Cluster): Observed<Observation> {
  const { namespace, generation } = self;
  const recorded = rollout.safeParse(self.status.rollout).data;
  const at = recorded?.generation === generation ? recorded : { generation, step: 0 };
  const idle = { self, rollout: at, percent: 0, misweighted: [], finished: false, waitOver: false };
  if (!self.spec) return { observation: idle };

  const { routemap, stable, candidate, steps, waitSeconds } = self.spec;
  const percent = at.rolledBack ? 0 : (steps.slice(0, at.step).at(-1) ?? 0);
  const misweighted = [stable, candidate].flatMap((name, version) => {
    const deployment = cluster.get(deployments, { namespace, name });
    const weight = version === 0 ? 100 - percent : percent;
    return deployment && deployment.weight !== String(weight) ? [{ deployment, weight }] : [];
  });
  const reported = cluster.get(routemaps, { namespace, name: routemap });
  // A routemap that cannot read the cluster reports no versions. That says nothing of the candidate's health.
  const route = reported?.versions[1] && {
    candidateAvailable: reported.versions[1].available,
    current: reported.state === "ready" && reported.weights.join() === `${100 - percent},${percent}`,
  };
  const waitOver =
    at.step === 0 || (at.since !== undefined && cluster.passed(Date.parse(at.since) + waitSeconds * 1000));
  return {
    observation: { ...idle, percent, misweighted, route, finished: at.step > steps.length, waitOver },
  };
}
