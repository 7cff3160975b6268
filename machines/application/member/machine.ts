import { patch, read, statechart } from "watchkeeper";
import type { Observation } from "./observe.ts";

export const chart = statechart<Observation>()
  .setup({
    guards: {
      unneeded: ({ target }) => target === undefined,
      ownersDiffer: ({ owners }) => owners !== undefined,
      ownerUnconfirmed: ({ unconfirmed }) => unconfirmed.length > 0,
      annotationsDiffer: ({ annotations }) => annotations !== undefined,
      setBack: ({ setback }) => setback !== undefined,
    },
    effects: {
      confirmOwners: ({ unconfirmed }) =>
        unconfirmed.map((owner) => ({ ...read(owner), note: [owner.uid, owner.generation] })),
      writeOwners: ({ target, owners }) =>
        target && patch(target, { metadata: { ownerReferences: owners?.length ? owners : null } }),
      annotate: ({ target, annotations }) => target && patch(target, { metadata: { annotations } }),
    },
  })
  .createMachine({
    id: "member",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "unneeded", target: "#deleted" },
              { guard: "ownersDiffer", target: "writingOwners" },
              { guard: "ownerUnconfirmed", target: "confirmingOwners" },
              { guard: "annotationsDiffer", target: "annotating" },
              { guard: "setBack", target: "backingOff" },
              { target: "#ready" },
            ],
          },
          confirmingOwners: {
            invoke: { src: "confirmOwners" },
            reason: () => "Checking with the server that its Application still wants to own it.",
          },
          writingOwners: { invoke: { src: "writeOwners" } },
          annotating: { invoke: { src: "annotate" } },
          backingOff: { reason: ({ setback = "" }) => setback },
        },
      },
      ready: { reason: () => "Its annotations and owners are as its Applications want them." },
      finalizing: {},
      deleted: { reason: () => "No Application has anything to write to it." },
    },
  });
