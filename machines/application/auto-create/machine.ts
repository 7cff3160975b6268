import { create, describe, list, patch, remove, statechart } from "watchkeeper";
import type { Observation } from "./observe.ts";

export const chart = statechart<Observation>()
  .setup({
    guards: {
      terminating: ({ existing }) => existing?.deleting === true,
      held: ({ heldBy }) => heldBy !== undefined,
      orphaned: ({ orphan }) => orphan !== undefined,
      missing: ({ missing }) => missing !== undefined,
      drifted: ({ drift }) => drift !== undefined,
      defined: ({ definer }) => definer !== undefined,
      refused: ({ refusals }) => refusals.length > 0,
      serverDisagrees: ({ orphan }) => orphan?.stillWanted === true,
      unconfirmed: ({ orphan }) => Boolean(orphan?.unlisted.length),
    },
    effects: {
      create: ({ missing }) => missing && create(missing),
      correct: ({ existing, drift }) => existing && drift && patch(existing, drift),
      // A cache that shows no source may only be behind.
      listSources: ({ key: { namespace }, orphan }) =>
        orphan?.unlisted.map((kind) => list(kind, { namespace, metadataOnly: true })),
      // Someone may have made it the owner of its members, and those must stay.
      remove: ({ existing }) => existing && remove(existing, "Orphan"),
    },
  })
  .createMachine({
    id: "auto-create",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "terminating", target: "#finalizing.awaitingDeletion" },
              { guard: "held", target: "#ready.leftAlone" },
              { guard: "orphaned", target: "#finalizing" },
              { guard: "missing", target: "creating" },
              { guard: "drifted", target: "correcting" },
              { guard: "defined", target: "#ready.inStep" },
              { guard: "refused", target: "refused" },
              { target: "#deleted" },
            ],
          },
          creating: { invoke: { src: "create" } },
          correcting: {
            invoke: { src: "correct" },
            reason: () => "Putting back its selector, kinds and labels.",
          },
          refused: { reason: ({ refusals }) => refusals[0]?.message ?? "" },
        },
      },
      ready: {
        states: {
          inStep: { reason: ({ definer }) => `It is as ${definer && describe(definer)} wants it.` },
          leftAlone: { reason: ({ heldBy }) => `Nothing is created, changed or deleted, because ${heldBy}.` },
        },
      },
      finalizing: {
        states: {
          deciding: {
            always: [
              { guard: "serverDisagrees", target: "awaitingWatch" },
              { guard: "unconfirmed", target: "confirming" },
              { target: "removing" },
            ],
          },
          confirming: {
            invoke: { src: "listSources" },
            reason: () => "Checking with the server that no workload wants it.",
          },
          awaitingWatch: { reason: () => "A workload wants it that the watch has not shown yet." },
          removing: { invoke: { src: "remove" }, reason: () => "No workload wants it. Its members stay." },
          awaitingDeletion: {
            reason: ({ existing }) => `Held by the finalizers ${existing?.finalizers.join(", ")}.`,
          },
        },
      },
      deleted: { reason: () => "No workload wants it." },
    },
  });
