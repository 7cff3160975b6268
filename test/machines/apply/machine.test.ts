import { test } from "vitest";
import { chart, type Facts } from "../../../machines/apply/machine.ts";
import { checkTransitions } from "../../../src/testing/index.ts";

const step = async () => {};
const work = {
  write: step,
  startJob: step,
  delete: step,
  backOff: step,
  awaitDeletion: step,
  awaitReady: step,
};
const applying = (facts: Partial<Facts> = {}) => ({ goal: "apply" as const, ...facts, work });
const deleting = (facts: Partial<Facts> = {}) => ({ goal: "delete" as const, ...facts, work });
const blockedBy = { text: "an earlier stage" };
const unready = { written: "created", unready: "0 of 1 available" } as const;
const held = { removal: "sent" as const, finalizers: ["example.com/backup"] };

test("each observation settles in one state, which invokes its work", () => {
  checkTransitions(chart, {
    "before its stage": { seen: applying({ blockedBy }), to: "pending.blocked" },
    "its turn": { seen: applying(), to: "pending.applying", effects: ["write"] },
    "a 503": {
      seen: applying({ retry: "busy" }),
      to: "pending.retrying",
      effects: ["backOff"],
      reason: /busy/,
    },
    "the old one lingers": {
      seen: applying({ finalizers: [] }),
      to: "pending.awaitingDeletion",
      effects: ["awaitDeletion"],
    },
    "a marked CronJob": {
      seen: applying({ written: "created", jobOwed: true }),
      to: "pending.creatingJob",
      effects: ["startJob"],
    },
    "interrupted before its Job": {
      seen: applying({ written: "created", jobOwed: true, withheld: "stop" }),
      to: "pending.notAttempted",
    },
    "rolling out": { seen: applying(unready), to: "pending.progressing", effects: ["awaitReady"] },
    "rolling out, unwatched": { seen: { ...applying(unready), work: {} }, to: "pending.progressing" },
    "never ready": {
      seen: applying({ ...unready, timedOut: true }),
      to: "pending.timedOut",
      reason: /0 of 1/,
    },
    rejected: { seen: applying({ failure: "No.", timedOut: true }), to: "pending.failed", reason: "No." },
    "after a failed stage": {
      seen: applying({ blockedBy, withheld: "a failure" }),
      to: "pending.notAttempted",
    },
    "done just in time": { seen: applying({ written: "created", timedOut: true }), to: "ready.created" },
    configured: {
      seen: applying({ written: "configured", suspended: "It is paused" }),
      to: "ready.configured",
      reason: /paused/,
    },
    unchanged: { seen: applying({ written: "unchanged" }), to: "ready.unchanged" },
    "deployed once": { seen: applying({ written: "skipped" }), to: "ready.skipped" },

    "before its stage goes": { seen: deleting({ blockedBy }), to: "finalizing.blocked" },
    "its turn to go": { seen: deleting(), to: "finalizing.deleting", effects: ["delete"] },
    "a 503 on delete": { seen: deleting({ retry: "busy" }), to: "finalizing.retrying", effects: ["backOff"] },
    held: { seen: deleting(held), to: "finalizing.awaitingFinalizers", effects: ["awaitDeletion"] },
    "held for ever": {
      seen: deleting({ ...held, timedOut: true }),
      to: "finalizing.timedOut",
      reason: /example.com\/backup/,
    },
    "a volume": { seen: deleting({ goal: "prune", retained: "it holds data" }), to: "finalizing.retained" },
    forbidden: { seen: deleting({ failure: "No." }), to: "finalizing.failed" },
    "after a failed delete": { seen: deleting({ withheld: "a failure" }), to: "finalizing.notAttempted" },
    removed: { seen: deleting({ removal: "sent" }), to: "deleted.removed" },
    pruned: { seen: deleting({ goal: "prune", removal: "sent" }), to: "deleted.pruned" },
    "never there": { seen: deleting({ removal: "needless" }), to: "deleted.alreadyGone" },
  });
});
