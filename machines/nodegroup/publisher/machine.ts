import { create, describe, patch, read, statechart, type ObjectKey, type Ref } from "watchkeeper";
import { CONFIG_MAP, groupKey } from "../inputs.ts";
import type { Observation } from "./observe.ts";
import { render, VALUES } from "./output.ts";

export function refOf({ namespace, name }: ObjectKey): Ref {
  return { ...CONFIG_MAP, namespace, name };
}

const onHold = {
  reason: ({ hold }: Observation): string => hold?.message ?? "",
  blocker: ({ hold }: Observation): ObjectKey | undefined => hold?.group && groupKey(hold.group.name),
};

export const chart = statechart<Observation>()
  .setup({
    guards: {
      superseded: ({ superseded }) => superseded === true,
      newLeader: ({ fetched }) => !fetched,
      unreadable: ({ unreadable }) => unreadable !== undefined,
      wouldDropMachines: ({ hold }) => hold?.failing === true,
      unsynced: ({ hold }) => hold !== undefined,
      missing: ({ exists }) => !exists,
      differs: ({ write }) => write !== undefined,
    },
    effects: {
      readOutput: ({ output }) => read(refOf(output)),
      createOutput: ({ output: { namespace, name }, write }) =>
        write && create({ ...CONFIG_MAP, metadata: { namespace, name }, data: render(write) }),
      // A key may not be in both maps, and the operator's own file may have gone under binaryData.
      updateOutput: ({ output, write }) =>
        write && patch(refOf(output), { data: render(write), binaryData: { [VALUES]: null } }),
    },
  })
  .createMachine({
    id: "nodegroup-publisher",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "superseded", target: "#deleted" },
              { guard: "newLeader", target: "reading" },
              { guard: "unreadable", target: "unreadable" },
              { guard: "wouldDropMachines", target: "held" },
              { guard: "unsynced", target: "waitingForInputs" },
              { guard: "missing", target: "creating" },
              { guard: "differs", target: "updating" },
              { target: "#ready" },
            ],
          },
          reading: {
            invoke: { src: "readOutput" },
            reason: () => "Reading the output, as a new leader must.",
          },
          unreadable: {
            reason: ({ output, unreadable }) =>
              `${describe(output)} is left alone until it is mended: ${unreadable}`,
          },
          held: onHold,
          waitingForInputs: onHold,
          creating: { invoke: { src: "createOutput" } },
          updating: { invoke: { src: "updateOutput" } },
        },
      },
      ready: { reason: ({ runtimes }) => `The output is up to date. Entries: ${runtimes.length}.` },
      finalizing: {},
      deleted: {},
    },
  });
