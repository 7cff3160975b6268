import { test } from "vitest";
import { chart as channelChart } from "../../../machines/subscription/channel/machine.ts";
import { chart } from "../../../machines/subscription/machine.ts";
import { FINALIZER, OLD_FINALIZER } from "../../../machines/subscription/observe.ts";
import { checkTransitions } from "../../../src/testing/index.ts";
import { apiVersion } from "./fixtures.ts";

const target = { apiVersion, kind: "Subscription", namespace: "shop", name: "sub" };
const key = { group: "messaging.knative.dev", kind: "InMemoryChannel", namespace: "shop", name: "ch" };

test("a Subscription settles by its observation alone", () => {
  const seen = (self = {}, rest = {}) => ({
    self: { ...target, uid: "u", generation: 1, deleting: false, finalizers: [FINALIZER], ...self },
    status: { conditions: [] },
    ...rest,
  });
  const unresolved = (failed) => seen({}, { resolution: { failed, message: "why", physical: {} } });
  const answered = (answer, leaving = false, self = {}) => seen(self, { channel: { key, leaving, answer } });
  const finalizers = (list) => ({ type: "patch", target, body: { metadata: { finalizers: list } } });
  const failed = { state: "failed", message: "denied" };

  checkTransitions(chart, {
    "a new one gets the finalizer after any others": {
      seen: seen({ finalizers: ["other"] }),
      to: "pending.addingFinalizer",
      effects: [finalizers(["other", FINALIZER])],
    },
    "a missing account is created": {
      seen: seen({}, { identity: { state: "missing" } }),
      to: "pending.ensuringIdentity",
      effects: ["ensureIdentity"],
    },
    "an unwanted account is deleted": {
      seen: seen({}, { identity: { state: "unwanted" } }),
      to: "pending.ensuringIdentity",
      effects: ["ensureIdentity"],
    },
    "a refused account is retried": {
      seen: seen({}, { identity: { state: "missing" }, identityFailure: "denied" }),
      to: "pending.identityFailed",
      effects: ["ensureIdentity"],
    },
    "someone else's account is left alone": {
      seen: seen({}, { identity: { state: "unavailable", message: "taken" }, identityFailure: "taken" }),
      to: "pending.identityFailed",
      reason: /taken/,
    },
    "invalid spec": { seen: unresolved("spec"), to: "pending.invalid", reason: "why" },
    "no channel": { seen: unresolved("channel"), to: "pending.awaitingChannel" },
    "no subscriber": { seen: unresolved("subscriber"), to: "pending.awaitingSubscriber" },
    "no reply": { seen: unresolved("reply"), to: "pending.awaitingReply" },
    "no dead-letter sink": { seen: unresolved("deadLetterSink"), to: "pending.awaitingDeadLetterSink" },
    "still on its former channel": { seen: answered(undefined, true), to: "pending.leavingOldChannel" },
    "not answered": { seen: answered(undefined), to: "pending.joiningChannel" },
    "the patch failed": {
      seen: answered(failed),
      to: "pending.syncFailed",
      reason: "Cannot update InMemoryChannel shop/ch: denied",
    },
    added: { seen: answered({ state: "added" }), to: "pending.awaitingVerdict" },
    rejected: {
      seen: answered({ state: "rejected", message: "no topic" }),
      to: "pending.rejectedByChannel",
      reason: /no topic/,
    },
    accepted: { seen: answered({ state: "accepted" }), to: "ready" },
    "deleting, with an entry": {
      seen: answered(undefined, true, { deleting: true }),
      to: "finalizing.leavingChannel",
    },
    "deleting, and the removal failed": {
      seen: answered(failed, true, { deleting: true }),
      to: "finalizing.syncFailed",
    },
    "deleting, and off every channel": {
      seen: seen({ deleting: true, finalizers: ["a", FINALIZER, OLD_FINALIZER, "b"] }),
      to: "finalizing.removingFinalizer",
      effects: [finalizers(["a", "b"])],
    },
    "deleting never adds the finalizer": {
      seen: seen({ deleting: true, finalizers: ["a"] }),
      to: "finalizing.awaitingOtherFinalizers",
    },
  });
});

test("a channel settles by its observation alone", () => {
  const channel = { ...target, kind: key.kind, name: key.name };
  const seen = (rest) => ({
    key,
    target: channel,
    exists: true,
    needed: true,
    unconfirmed: [],
    entries: [],
    ours: {},
    rewritten: [],
    ...rest,
  });
  const note = { puts: [], removes: ["u"], rewrites: [] };

  checkTransitions(channelChart, {
    unused: { seen: seen({ needed: false }), to: "deleted" },
    forbidden: { seen: seen({ unreadable: "forbidden" }), to: "pending.unreadable", reason: "forbidden" },
    "an empty list is written as null": {
      seen: seen({ write: { subscribers: [], note } }),
      to: "pending.writing",
      effects: [{ type: "patch", target: channel, body: { spec: { subscribers: null } }, note }],
    },
    "a removal is never answered from the cache": {
      seen: seen({ unconfirmed: ["u"], exists: false }),
      to: "pending.confirming",
      effects: [{ type: "read", target: channel, note }],
    },
    absent: { seen: seen({ exists: false }), to: "pending.awaitingChannel" },
    "between retries": { seen: seen({ refusal: "denied" }), to: "pending.refused", reason: /denied/ },
    matching: { seen: seen({}), to: "ready" },
  });
});
