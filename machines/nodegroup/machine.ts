import { describe, keyOf, statechart, type ObjectKey } from "watchkeeper";
import { CRD } from "./inputs.ts";
import { errorOf, type Observation } from "./observe.ts";
import type { Problem } from "./problems.ts";
import { nextRead } from "./removal.ts";

const fails =
  (reason: Problem["reason"]) =>
  ({ problem }: Observation): boolean =>
    problem?.reason === reason;

const failing = {
  reason: (seen: Observation): string => errorOf(seen) ?? seen.problem?.message ?? "",
  blocker: ({ problem }: Observation): ObjectKey | undefined => problem?.blocker,
};

/** A state that waits for the publisher's write. */
function writing(verb: string): typeof failing {
  return {
    reason: ({ output, answer }) =>
      answer?.published
        ? "Clearing status.error."
        : [
            `${verb} ${describe(output)}.`,
            answer?.differs && `It changes ${answer.differs.join(", ")}.`,
            answer?.obstacle,
          ]
            .filter(Boolean)
            .join(" "),
    blocker: ({ output, answer }) => (answer?.published ? undefined : output),
  };
}

export const chart = statechart<Observation>()
  .setup({
    guards: {
      absent: ({ proof }) => proof !== undefined,
      unsynced: ({ waiting }) => waiting !== undefined,
      badGlobals: fails("badGlobals"),
      noProvider: fails("noProvider"),
      wrongKind: fails("wrongKind"),
      classMissing: fails("classMissing"),
      noCapacity: fails("noCapacity"),
      unknownZones: fails("unknownZones"),
      noZones: fails("noZones"),
      criUnsupported: fails("criUnsupported"),
      unpublished: ({ answer, error }) => !answer?.published || error !== "",
      nothingStored: ({ answer }) => answer !== undefined && !answer.stored,
      proven: ({ proof }) => proof === "proven",
      orphaned: ({ proof }) => proof === "orphaned",
    },
    effects: {
      confirmDeletion: ({ name, proof, answer }) => answer && nextRead(name, proof, answer.crd),
    },
  })
  .createMachine({
    id: "nodegroup",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "absent", target: "#finalizing" },
              { guard: "unsynced", target: "waitingForInputs" },
              { guard: "badGlobals", target: "badGlobals" },
              { guard: "noProvider", target: "noProvider" },
              { guard: "wrongKind", target: "wrongKind" },
              { guard: "classMissing", target: "classMissing" },
              { guard: "noCapacity", target: "noCapacity" },
              { guard: "unknownZones", target: "unknownZones" },
              { guard: "noZones", target: "noZones" },
              { guard: "criUnsupported", target: "criUnsupported" },
              { guard: "unpublished", target: "publishing" },
              { target: "#ready" },
            ],
          },
          waitingForInputs: {
            reason: ({ waiting }) => waiting?.cause ?? "",
            blocker: ({ waiting }) => waiting?.blocker,
          },
          badGlobals: failing,
          noProvider: failing,
          wrongKind: failing,
          classMissing: failing,
          noCapacity: failing,
          unknownZones: failing,
          noZones: failing,
          criUnsupported: failing,
          publishing: writing("Writing its entry to"),
        },
      },
      ready: {
        states: { published: { reason: ({ output }) => `${describe(output)} holds its current entry.` } },
      },
      finalizing: {
        states: {
          deciding: {
            always: [
              { guard: "nothingStored", target: "#deleted" },
              { guard: "proven", target: "unpublishing" },
              { guard: "orphaned", target: "orphaned" },
              { target: "confirming" },
            ],
          },
          confirming: {
            invoke: { src: "confirmDeletion" },
            reason: () => "Confirming that the group itself was deleted, and not its CRD.",
          },
          orphaned: {
            reason: ({ output }) =>
              `The NodeGroup CRD is missing, terminating or replaced. The entry stays until the group returns or it is edited out of ${describe(output)}.`,
            blocker: () => keyOf(CRD),
          },
          unpublishing: writing("Removing its entry from"),
        },
      },
      deleted: { reason: () => "The group and its entry are gone." },
    },
  });
