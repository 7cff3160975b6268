import { external, statechart, type Effect, type ObjectKey } from "watchkeeper";

export type Work = Partial<
  Record<
    "write" | "startJob" | "delete" | "backOff" | "awaitDeletion" | "awaitReady",
    (() => Promise<void>) | undefined
  >
>;

/** What is known of one object in one run. It holds no part of the manifest, so no Secret value. */
export interface Facts {
  goal: "apply" | "prune" | "delete";
  /** What must happen before its turn. */
  blockedBy?: { text: string; object?: ObjectKey };
  /** Why its turn never came. */
  withheld?: string;
  /** Why prune leaves it alone. */
  retained?: string;
  failure?: string;
  timedOut?: boolean;
  /** The error that the next attempt waits out. */
  retry?: string;
  /** Set while the live object is being deleted. */
  finalizers?: string[];
  written?: "created" | "configured" | "unchanged" | "skipped";
  removal?: "sent" | "needless";
  jobOwed?: boolean;
  /** Why it is not ready, if that is awaited. */
  unready?: string;
  /** Why it counts as ready although it is not running. */
  suspended?: string;
}

export interface Observation extends Facts {
  /** What the states invoke. A wait is absent while nobody waits, and the actor then rests. */
  work: Work;
}

const perform = external("apply", (step: () => Promise<void>) => step());

function invoking(name: keyof Work): (seen: Observation) => Effect | undefined {
  return ({ work: { [name]: step } }) => step && perform(step);
}

function heldBy({ finalizers }: Facts): string | undefined {
  if (!finalizers) return undefined;
  return `It is being deleted${finalizers.length > 0 ? `, and is held by ${finalizers.join(", ")}` : ""}`;
}

const blocked = {
  reason: ({ blockedBy }: Facts): string => `Waiting for ${blockedBy?.text}.`,
  blocker: ({ blockedBy }: Facts): ObjectKey | undefined => blockedBy?.object,
};
const failed = { reason: ({ failure }: Facts): string => `${failure}` };
const notAttempted = { reason: ({ withheld }: Facts): string => `Left as it is: ${withheld}.` };
const retrying = {
  invoke: { src: "backOff" },
  reason: ({ retry }: Facts): string => `Trying again after: ${retry}`,
} as const;
const timedOut = {
  reason: (seen: Facts): string =>
    `Timed out. ${seen.retry ?? heldBy(seen) ?? seen.unready ?? "Its turn had not come"}.`,
};

function done(sentence: string): { reason(seen: Facts): string } {
  return { reason: ({ suspended }) => (suspended ? `${sentence} ${suspended}.` : sentence) };
}

export const chart = statechart<Observation>()
  .setup({
    guards: {
      removing: ({ goal }) => goal !== "apply",
      failed: ({ failure }) => failure !== undefined,
      done: ({ written, jobOwed, unready }) => written !== undefined && !jobOwed && unready === undefined,
      withheld: ({ withheld, written, jobOwed, removal }) =>
        withheld !== undefined && (jobOwed === true || (written ?? removal) === undefined),
      timedOut: ({ timedOut: late }) => late === true,
      blocked: ({ blockedBy }) => blockedBy !== undefined,
      retrying: ({ retry }) => retry !== undefined,
      terminating: ({ finalizers }) => finalizers !== undefined,
      unwritten: ({ written }) => written === undefined,
      jobOwed: ({ jobOwed }) => jobOwed === true,
      created: ({ written }) => written === "created",
      configured: ({ written }) => written === "configured",
      unchanged: ({ written }) => written === "unchanged",
      retained: ({ retained }) => retained !== undefined,
      gone: ({ removal, finalizers }) => removal !== undefined && finalizers === undefined,
      wasAbsent: ({ removal }) => removal === "needless",
      pruning: ({ goal }) => goal === "prune",
    },
    effects: {
      write: invoking("write"),
      startJob: invoking("startJob"),
      delete: invoking("delete"),
      backOff: invoking("backOff"),
      awaitDeletion: invoking("awaitDeletion"),
      awaitReady: invoking("awaitReady"),
    },
  })
  .createMachine({
    id: "apply",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "removing", target: "#finalizing" },
              { guard: "failed", target: "failed" },
              { guard: "done", target: "#ready" },
              { guard: "withheld", target: "notAttempted" },
              { guard: "timedOut", target: "timedOut" },
              { guard: "blocked", target: "blocked" },
              { guard: "retrying", target: "retrying" },
              { guard: "terminating", target: "awaitingDeletion" },
              { guard: "unwritten", target: "applying" },
              { guard: "jobOwed", target: "creatingJob" },
              { target: "progressing" },
            ],
          },
          blocked,
          awaitingDeletion: { invoke: { src: "awaitDeletion" }, reason: (seen) => `${heldBy(seen)}.` },
          applying: { invoke: { src: "write" } },
          retrying,
          creatingJob: { invoke: { src: "startJob" }, reason: () => "Starting its first Job." },
          progressing: { invoke: { src: "awaitReady" }, reason: ({ unready }) => `${unready}.` },
          failed,
          timedOut,
          notAttempted,
        },
      },
      ready: {
        states: {
          deciding: {
            always: [
              { guard: "created", target: "created" },
              { guard: "configured", target: "configured" },
              { guard: "unchanged", target: "unchanged" },
              { target: "skipped" },
            ],
          },
          created: done("Created."),
          configured: done("Configured."),
          unchanged: done("Unchanged."),
          skipped: done("Skipped."),
        },
      },
      finalizing: {
        states: {
          deciding: {
            always: [
              { guard: "retained", target: "retained" },
              { guard: "failed", target: "failed" },
              { guard: "gone", target: "#deleted" },
              { guard: "withheld", target: "notAttempted" },
              { guard: "timedOut", target: "timedOut" },
              { guard: "blocked", target: "blocked" },
              { guard: "retrying", target: "retrying" },
              { guard: "terminating", target: "awaitingFinalizers" },
              { target: "deleting" },
            ],
          },
          blocked,
          deleting: { invoke: { src: "delete" } },
          retrying,
          awaitingFinalizers: { invoke: { src: "awaitDeletion" }, reason: (seen) => `${heldBy(seen)}.` },
          retained: { reason: ({ retained }) => `Not pruned: ${retained}.` },
          failed,
          timedOut,
          notAttempted,
        },
      },
      deleted: {
        states: {
          deciding: {
            always: [
              { guard: "wasAbsent", target: "alreadyGone" },
              { guard: "pruning", target: "pruned" },
              { target: "removed" },
            ],
          },
          pruned: {},
          removed: {},
          alreadyGone: {},
        },
      },
    },
  });
