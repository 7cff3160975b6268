import { describe, statechart, type ObjectKey } from "watchkeeper";
import type { OutputFault } from "./manifest.ts";
import type { Observation } from "./observe.ts";

const has =
  (state: OutputFault["state"]) =>
  ({ plan }: Observation): boolean =>
    plan?.faults.some((fault) => fault.state === state) ?? false;

/** Templates are independent, so a state that reports one's fault still retries the writes of the others. */
const faulty = {
  invoke: { src: "writeOutputs" },
  reason: ({ plan }: Observation): string =>
    `Not all routes are in place: ${plan?.faults.map(({ message }) => message).join("; ")}`,
} as const;

function onFinalizer(say: (resource: string) => string): {
  reason(seen: Observation): string;
  blocker(seen: Observation): ObjectKey | undefined;
} {
  return {
    reason: ({ awaited }) => say(awaited ? describe(awaited) : ""),
    blocker: ({ awaited }) => awaited,
  };
}

const split = ({ versions }: Observation): string => versions.map(({ weight }) => weight).join("/");

const unavailable = ({ versions }: Observation): string =>
  versions.flatMap(({ reason }, i) => (reason ? `version ${i} is out (${reason})` : [])).join(", ");

const firstFailing = ({ versions }: Observation): ObjectKey | undefined =>
  versions.find(({ blocker }) => blocker)?.blocker;

export const chart = statechart<Observation>()
  .setup({
    guards: {
      gone: ({ self }) => self === undefined,
      awaitsFinalizer: ({ awaited }) => awaited !== undefined,
      unreadable: ({ unreadable }) => unreadable !== undefined,
      writesDue: ({ plan }) => plan?.untried === true,
      specInvalid: ({ invalid }) => invalid !== undefined,
      templateError: has("templateError"),
      outputRefused: has("outputRefused"),
      outputConflict: has("outputConflict"),
      applyFailed: has("applyFailed"),
      noneAvailable: ({ versions }) => versions.every(({ available }) => !available),
      allAvailable: ({ versions }) => versions.every(({ available }) => available),
    },
    effects: { writeOutputs: ({ plan }) => plan?.writes },
  })
  .createMachine({
    id: "routemap",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "gone", target: "#finalizing" },
              { guard: "unreadable", target: "syncing" },
              { guard: "awaitsFinalizer", target: "protectingVersions" },
              { guard: "writesDue", target: "applying" },
              { guard: "specInvalid", target: "invalidSpec" },
              { guard: "templateError", target: "templateError" },
              { guard: "outputRefused", target: "outputRefused" },
              { guard: "outputConflict", target: "outputConflict" },
              { guard: "applyFailed", target: "applyFailed" },
              { guard: "noneAvailable", target: "noVersionAvailable" },
              { guard: "allAvailable", target: "#ready.allVersions" },
              { target: "#ready.someVersions" },
            ],
          },
          // A server that is restarting should not cost every routemap two status writes.
          syncing: { reason: ({ unreadable = "" }) => unreadable, holdStatusMs: 5000 },
          protectingVersions: onFinalizer(
            (resource) => `Adding the finalizer to ${resource} before routing to it.`,
          ),
          applying: {
            invoke: { src: "writeOutputs" },
            reason: (seen) => `Applying the weights ${split(seen)}.`,
          },
          invalidSpec: {
            invoke: { src: "writeOutputs" },
            reason: ({ invalid, plan }) =>
              `The spec is invalid, so ${plan ? "the last valid one drives the routes" : "the routes are left as they are"}: ${invalid}`,
          },
          templateError: faulty,
          outputRefused: faulty,
          outputConflict: faulty,
          applyFailed: faulty,
          noVersionAvailable: {
            reason: (seen) => `No version is available, so traffic goes to version 0: ${unavailable(seen)}.`,
            blocker: firstFailing,
          },
        },
      },
      ready: {
        states: {
          allVersions: { reason: (seen) => `Every version is available, at the weights ${split(seen)}.` },
          someVersions: {
            reason: (seen) => `The weights are ${split(seen)}: ${unavailable(seen)}.`,
            blocker: firstFailing,
          },
        },
      },
      finalizing: {
        states: {
          deciding: {
            always: [{ guard: "awaitsFinalizer", target: "releasingVersions" }, { target: "#deleted" }],
          },
          releasingVersions: onFinalizer((resource) => `Removing the finalizer from ${resource}.`),
        },
      },
      deleted: { reason: () => "The routemap is gone, and holds no version." },
    },
  });

export type State = ReturnType<typeof chart.stateOf>;
