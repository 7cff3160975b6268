import { addFinalizer, keyOf, patch, read, statechart, type Effect, type ObjectKey } from "watchkeeper";
import { FINALIZER } from "../resources.ts";
import type { Observation } from "./observe.ts";

function release({ target, finalizers = [], resourceVersion }: Observation): Effect | undefined {
  const others = finalizers.filter((name) => name !== FINALIZER);
  return (
    target && patch(target, { metadata: { resourceVersion, finalizers: others.length > 0 ? others : null } })
  );
}

/** Drain, then release: the finalizer goes only when every routemap has routed around the resource. */
export const chart = statechart<Observation>()
  .setup({
    guards: {
      unreadable: ({ unreadable, held, users }) => unreadable !== undefined && (held || users.length > 0),
      needsFinalizer: ({ held, leaving, users }) => !held && !leaving && users.length > 0,
      unchecked: ({ unchecked }) => unchecked,
      notHeld: ({ held }) => !held,
      inUse: ({ leaving, users }) => !leaving && users.length > 0,
      uncertain: ({ uncertain }) => uncertain,
      stillRouted: ({ undrained, timedOut }) => undrained.length > 0 && !timedOut,
      unwatched: ({ finalizers }) => finalizers === undefined,
    },
    effects: {
      addFinalizer: ({ target, finalizers = [] }) =>
        target && addFinalizer({ finalizers, ...target }, FINALIZER),
      readResource: ({ target }) => target && read(target),
      removeFinalizer: release,
    },
  })
  .createMachine({
    id: "routemap-finalizer",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "unreadable", target: "unreadable" },
              { guard: "needsFinalizer", target: "addingFinalizer" },
              { guard: "unchecked", target: "checkingResource" },
              { guard: "notHeld", target: "#deleted" },
              { guard: "inUse", target: "#ready" },
              { target: "#finalizing" },
            ],
          },
          unreadable: { reason: ({ unreadable = "" }) => unreadable },
          addingFinalizer: { invoke: { src: "addFinalizer" } },
          checkingResource: {
            invoke: { src: "readResource" },
            reason: () => "It is not in the watch. Checking whether it is there, with the finalizer.",
          },
        },
      },
      ready: { reason: ({ users }) => `Held for the routemap ${users.join(" and ")}.` },
      finalizing: {
        states: {
          deciding: {
            always: [
              { guard: "uncertain", target: "awaitingRoutemaps" },
              { guard: "stillRouted", target: "draining" },
              { guard: "unwatched", target: "readingResource" },
              { target: "removingFinalizer" },
            ],
          },
          awaitingRoutemaps: { reason: () => "Waiting until every routemap has said what it uses." },
          draining: {
            reason: ({ undrained }) => `Waiting for the routemap ${undrained[0]?.name} to route around it.`,
            blocker: ({ undrained: [first] }): ObjectKey | undefined => first && keyOf(first),
          },
          readingResource: {
            invoke: { src: "readResource" },
            reason: () => "It has left the watch. Checking whether it only lost its label.",
          },
          removingFinalizer: { invoke: { src: "removeFinalizer" } },
        },
      },
      deleted: { reason: () => "It does not have the finalizer, and needs none." },
    },
  });

export type State = ReturnType<typeof chart.stateOf>;
