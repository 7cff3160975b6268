import { patch, patchStatus, statechart, type Effect } from "watchkeeper";
import { WEIGHT, type Observation, type Rollout } from "./observe.ts";

function record({ self }: Observation, rollout: Rollout): Effect | undefined {
  return patchStatus(self, self.status, { ...self.status, rollout });
}

export const chart = statechart<Observation>()
  .setup({
    guards: {
      deleting: ({ self }) => self.deleting,
      invalid: ({ self }) => !self.spec,
      unreported: ({ route }) => !route,
      turnedUnhealthy: ({ rollout, route, finished }) =>
        !route?.candidateAvailable && rollout.step > 0 && !finished && !rollout.rolledBack,
      misweighted: ({ misweighted }) => misweighted.length > 0,
      rolledBack: ({ rollout }) => rollout.rolledBack === true,
      finished: ({ finished }) => finished,
      unavailable: ({ route }) => !route?.candidateAvailable,
      notRouted: ({ route }) => !route?.current,
      waitOver: ({ waitOver }) => waitOver,
    },
    effects: {
      // A step is recorded first, and the weights follow from the record.
      advance: (seen) => record(seen, { generation: seen.rollout.generation, step: seen.rollout.step + 1 }),
      rollBack: (seen) => record(seen, { ...seen.rollout, rolledBack: true }),
      setWeights: ({ misweighted }) =>
        misweighted.map(({ deployment, weight }) =>
          patch(deployment, { metadata: { annotations: { [WEIGHT]: String(weight) } } }),
        ),
    },
  })
  .createMachine({
    id: "canary",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "deleting", target: "#finalizing" },
              { guard: "invalid", target: "invalid" },
              { guard: "unreported", target: "awaitingRoutemap" },
              { guard: "turnedUnhealthy", target: "rollingBack" },
              { guard: "misweighted", target: "shifting" },
              { guard: "rolledBack", target: "rolledBack" },
              { guard: "finished", target: "#ready" },
              { guard: "unavailable", target: "awaitingCandidate" },
              { guard: "notRouted", target: "awaitingRoute" },
              { guard: "waitOver", target: "advancing" },
              { target: "waiting" },
            ],
          },
          invalid: { reason: ({ self }) => self.problem },
          awaitingRoutemap: {
            reason: ({ self }) =>
              `The routemap ${self.spec?.routemap} is missing, or does not report on the candidate.`,
          },
          rollingBack: { invoke: { src: "rollBack" } },
          shifting: { invoke: { src: "setWeights" } },
          rolledBack: {
            reason: ({ self, rollout }) =>
              `${self.spec?.candidate} turned unhealthy at step ${rollout.step}. Edit the spec to start over.`,
          },
          awaitingCandidate: { reason: ({ self }) => `${self.spec?.candidate} is not available yet.` },
          awaitingRoute: {
            reason: ({ percent }) =>
              `The routemap has not applied the weights ${100 - percent} and ${percent} yet.`,
            holdStatusMs: 1000,
          },
          advancing: { invoke: { src: "advance" } },
          waiting: { reason: ({ self, percent }) => `Watching ${self.spec?.candidate} at ${percent}%.` },
        },
      },
      ready: {
        reason: ({ self, percent }) => `${self.spec?.candidate} has passed every step, and has ${percent}%.`,
      },
      finalizing: { reason: () => "The weights stay as they are." },
      deleted: {},
    },
  });
