import { get, statechart } from "watchkeeper";
import type { Observation } from "./observe.ts";

function summary({ values, detail }: Observation): string {
  if (!values || "reason" in values) return [values?.message, detail].filter(Boolean).join(" ");
  return `Nodes get Kubernetes ${values.version.major}.${values.version.minor}.`;
}

export const chart = statechart<Observation>()
  .setup({
    guards: {
      superseded: ({ superseded }) => superseded === true,
      unsynced: ({ unsynced }) => unsynced !== undefined,
      versionUnknown: ({ values }) => values === undefined,
      invalid: ({ values }) => values !== undefined && "reason" in values,
    },
    effects: { readVersion: ({ versionDue }) => (versionDue ? get("/version") : undefined) },
  })
  .createMachine({
    id: "nodegroup-globals",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "superseded", target: "#deleted" },
              { guard: "unsynced", target: "waitingForInputs" },
              { guard: "versionUnknown", target: "readingVersion" },
              { guard: "invalid", target: "invalid" },
              { target: "#ready" },
            ],
          },
          waitingForInputs: { reason: ({ unsynced }) => unsynced ?? "" },
          readingVersion: { invoke: { src: "readVersion" } },
          invalid: { invoke: { src: "readVersion" }, reason: summary },
        },
      },
      ready: { invoke: { src: "readVersion" }, reason: summary },
      finalizing: {},
      deleted: {},
    },
  });
