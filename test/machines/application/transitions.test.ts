import { expect, test } from "vitest";
import { chart as autoCreateChart } from "../../../machines/application/auto-create/machine.ts";
import { chart as configChart } from "../../../machines/application/config-check/machine.ts";
import { chart } from "../../../machines/application/machine.ts";
import { chart as memberChart } from "../../../machines/application/member/machine.ts";
import { checkTransitions } from "../../../src/testing/index.ts";

const target = { apiVersion: "app.k8s.io/v1beta1", kind: "Application", namespace: "shop", name: "app" };
const self = { ...target, uid: "u", generation: 1, deleting: false, finalizers: [] };
const deleting = { ...self, deleting: true, finalizers: ["orphan"] };
const service = { apiVersion: "v1", kind: "Service", namespace: "shop", name: "web" };

test("an Application settles by its observation alone", () => {
  const component = (name, value, status) => ({
    key: { group: "", kind: "Pod", namespace: "shop", name },
    value,
    status,
    message: "why",
  });
  const [idle, busy, broken, lost] = [
    component("idle", "Warning", "Ready"),
    component("busy", "Warning", "InProgress"),
    component("broken", "Problem", "InProgress"),
    component("lost", "Unknown", "Unknown"),
  ];
  const seen = (components, rest = {}) => ({ self, findings: { components, unreadable: [], ...rest } });
  const unreadable = [{ kind: "Secret", error: "forbidden" }];

  checkTransitions(chart, {
    "one being deleted only waits": {
      seen: { self: deleting },
      to: "finalizing.waitingForDependents",
      reason: /orphan/,
    },
    "one outside app-namespaces is ignored": { seen: { self }, to: "pending.ignored" },
    "a bad selector comes before a bad kind": {
      seen: seen([], { invalidSelector: "operator", unreadable }),
      to: "pending.invalidSelector",
      reason: "InvalidSelector: operator",
    },
    "an unreadable kind comes before the members": {
      seen: seen([broken], { unreadable }),
      to: "pending.kindUnreadable",
      reason: "forbidden",
    },
    "an empty one gives the notice": {
      seen: seen([], { notice: { message: "Hint." } }),
      to: "pending.noComponents",
      reason: "Nothing matches. Hint.",
    },
    "the worst member is named": {
      seen: seen([busy, broken, lost]),
      to: "pending.componentsNotReady",
      reason: "2 of 3 components not ready. Pod shop/broken: why",
    },
    "an unknown member is not a ready one": { seen: seen([idle, lost]), to: "pending.componentsUnknown" },
    "a Warning can still be ready": { seen: seen([idle]), to: "ready.componentsReady" },
  });
  expect(chart.declared("pending.componentsNotReady").blocker(seen([busy, broken]))).toEqual(broken.key);
});

test("a member settles by its observation alone", () => {
  const seen = (rest = {}) => ({ target: service, unconfirmed: [], ...rest });
  const patch = (metadata) => ({ type: "patch", target: service, body: { metadata } });
  const annotations = { "kappnav.status.value": "Normal" };

  checkTransitions(memberChart, {
    "with nothing to do it ends": { seen: { unconfirmed: [] }, to: "deleted" },
    "an adoption starts with a live read": {
      seen: seen({ unconfirmed: [self], annotations }),
      to: "pending.confirmingOwners",
      effects: [{ type: "read", target, note: ["u", 1] }],
    },
    "a confirmed change goes before another read": {
      seen: seen({ owners: [{ uid: "u" }], unconfirmed: [self] }),
      to: "pending.writingOwners",
      effects: [patch({ ownerReferences: [{ uid: "u" }] })],
    },
    "the last reference takes the field along": {
      seen: seen({ owners: [] }),
      to: "pending.writingOwners",
      effects: [patch({ ownerReferences: null })],
    },
    "refused owners do not hold up annotations": {
      seen: seen({ annotations, setback: "no" }),
      to: "pending.annotating",
      effects: [patch({ annotations })],
    },
    "a setback is the reason": { seen: seen({ setback: "no" }), to: "pending.backingOff", reason: "no" },
    "after a write it lingers": { seen: seen(), to: "ready" },
  });
});

test("an auto-created Application settles by its observation alone", () => {
  const seen = (rest = {}) => ({ key: { namespace: "shop" }, existing: self, refusals: [], ...rest });
  const orphan = (unlisted, stillWanted = false) => seen({ orphan: { unlisted, stillWanted } });
  const kind = { group: "apps", kind: "Deployment" };
  const refusals = [{ source: service, message: "taken" }];

  checkTransitions(autoCreateChart, {
    "one being deleted is not patched": {
      seen: seen({ existing: deleting, drift: {} }),
      to: "finalizing.awaitingDeletion",
    },
    "a setting can hold it": {
      seen: seen({ heldBy: "it is off" }),
      to: "ready.leftAlone",
      reason: /it is off/,
    },
    "a missing one is created": {
      seen: seen({ existing: undefined, missing: { metadata: {} } }),
      to: "pending.creating",
      effects: ["create"],
    },
    "drift is patched back": {
      seen: seen({ drift: { spec: {} } }),
      to: "pending.correcting",
      effects: [{ type: "patch", target, body: { spec: {} } }],
    },
    "one valid source is enough": { seen: seen({ definer: service, refusals }), to: "ready.inStep" },
    "a refusal deletes nothing": { seen: seen({ refusals }), to: "pending.refused", reason: "taken" },
    "the cache alone deletes nothing": {
      seen: orphan([kind]),
      to: "finalizing.confirming",
      effects: [{ type: "list", kind, namespace: "shop", metadataOnly: true }],
    },
    "one list that disagrees is enough": { seen: orphan([kind], true), to: "finalizing.awaitingWatch" },
    "the delete cannot cascade": {
      seen: orphan([]),
      to: "finalizing.removing",
      effects: [{ type: "delete", target, propagation: "Orphan" }],
    },
    "unwanted and absent, it ends": { seen: seen({ existing: undefined }), to: "deleted" },
  });
});

test("kAppNav's ConfigMap has an actor only while it is faulty", () => {
  checkTransitions(configChart, {
    faulty: { seen: { faulty: self }, to: "pending.invalidPrecedence" },
    sound: { seen: {}, to: "deleted" },
  });
});
