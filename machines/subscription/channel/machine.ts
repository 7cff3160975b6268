import { describe, patch, read, statechart } from "watchkeeper";
import type { Observation } from "./observe.ts";

export const chart = statechart<Observation>()
  .setup({
    guards: {
      unneeded: ({ needed }) => !needed,
      unreadable: ({ unreadable }) => unreadable !== undefined,
      listDiffers: ({ write }) => write !== undefined,
      removalUnconfirmed: ({ unconfirmed }) => unconfirmed.length > 0,
      missing: ({ exists }) => !exists,
      refused: ({ refusal }) => refusal !== undefined,
    },
    effects: {
      writeSubscribers: ({ target, write }) => {
        if (!target || !write) return undefined;
        const subscribers = write.subscribers.length > 0 ? write.subscribers : null;
        return { ...patch(target, { spec: { subscribers } }), note: write.note };
      },
      // A cache that shows no entry may only be behind, and a finalizer is about to be released on this word.
      confirmRemovals: ({ target, unconfirmed }) =>
        target && { ...read(target), note: { puts: [], removes: unconfirmed, rewrites: [] } },
    },
  })
  .createMachine({
    id: "channel",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "unneeded", target: "#deleted" },
              { guard: "unreadable", target: "unreadable" },
              { guard: "listDiffers", target: "writing" },
              { guard: "removalUnconfirmed", target: "confirming" },
              { guard: "missing", target: "awaitingChannel" },
              { guard: "refused", target: "refused" },
              { target: "#ready" },
            ],
          },
          unreadable: { reason: ({ unreadable = "" }) => unreadable },
          writing: { invoke: { src: "writeSubscribers" }, reason: () => "Writing spec.subscribers." },
          confirming: {
            invoke: { src: "confirmRemovals" },
            reason: () => "Checking with the server that entries are gone.",
          },
          awaitingChannel: { reason: ({ key }) => `${describe(key)} does not exist.` },
          refused: { reason: ({ refusal }) => `The server refuses a change: ${refusal}` },
        },
      },
      ready: { reason: () => "Every entry is as its Subscription wants it." },
      finalizing: {},
      deleted: { reason: () => "No Subscription uses this channel." },
    },
  });
