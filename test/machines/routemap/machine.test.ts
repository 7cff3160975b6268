import { patch, read } from "watchkeeper";
import { test } from "vitest";
import { chart as finalizerChart } from "../../../machines/routemap/finalizer/machine.ts";
import { chart } from "../../../machines/routemap/machine.ts";
import { checkTransitions } from "../../../src/testing/index.ts";
import { FINALIZER } from "./fixtures.ts";

const target = { apiVersion: "apps/v1", kind: "Deployment", namespace: "prod", name: "v1" };
const key = { group: "apps", kind: "Deployment", namespace: "prod", name: "v1" };
const self = {
  ...target,
  apiVersion: "v1",
  kind: "ConfigMap",
  name: "shop",
  uid: "u",
  generation: 0,
  deleting: false,
  finalizers: [],
};

test("the routemap's chart settles every observation in one state", () => {
  const up = { available: true, weight: 50 };
  const down = { available: false, weight: 0, reason: "deploy/v1: missing" };
  const write = patch(target, {});
  const plan = { writes: [], untried: false, faults: [], routed: true, records: [], notices: [] };
  const sound = { self, versions: [up, up], plan };
  const due = { ...sound, plan: { ...plan, writes: [write], untried: true } };
  const failing = (...states) => ({
    ...sound,
    plan: { ...plan, writes: [write], faults: states.map((state) => ({ state, message: state })) },
  });
  const effects = [write];

  checkTransitions(chart, {
    "a type cannot be read": {
      seen: { self, versions: [], unreadable: "No." },
      to: "pending.syncing",
      reason: "No.",
    },
    "the finalizer comes before the route": {
      seen: { ...due, awaited: key },
      to: "pending.protectingVersions",
      reason: /prod\/v1/,
    },
    "a write is due": { seen: due, to: "pending.applying", effects, reason: /50\/50/ },
    "a write comes before the report of a bad spec": {
      seen: { ...due, invalid: "bad" },
      to: "pending.applying",
      effects,
    },
    "no spec is known": {
      seen: { self, versions: [], invalid: "bad" },
      to: "pending.invalidSpec",
      reason: /left as they are: bad/,
    },
    "the last valid spec retries": {
      seen: { ...failing("applyFailed"), invalid: "bad" },
      to: "pending.invalidSpec",
      effects,
    },
    "a template fails while another retries": {
      seen: failing("applyFailed", "templateError"),
      to: "pending.templateError",
      effects,
    },
    "an output is privileged": { seen: failing("outputRefused"), to: "pending.outputRefused", effects },
    "an output is another's": { seen: failing("outputConflict"), to: "pending.outputConflict", effects },
    "an apply fails": { seen: failing("applyFailed"), to: "pending.applyFailed", effects },
    "none is available": { seen: { ...sound, versions: [down] }, to: "pending.noVersionAvailable" },
    "some are": {
      seen: { ...sound, versions: [up, down] },
      to: "ready.someVersions",
      reason: /version 1 is out \(deploy\/v1: missing\)/,
    },
    "all are": { seen: sound, to: "ready.allVersions" },
    "it is gone and holds a version": {
      seen: { versions: [], awaited: key },
      to: "finalizing.releasingVersions",
    },
    "it is gone": { seen: { versions: [] }, to: "deleted" },
  });
});

test("the finalizer's chart drains before it releases", () => {
  const held = {
    key,
    target,
    finalizers: ["a", FINALIZER],
    held: true,
    unchecked: false,
    leaving: false,
    users: ["shop"],
    undrained: [],
    timedOut: false,
    uncertain: false,
  };
  const leaving = { ...held, leaving: true };
  const sets = (metadata) => [patch(target, { metadata })];
  const released = { to: "finalizing.removingFinalizer", effects: sets({ finalizers: ["a"] }) } as const;

  checkTransitions(finalizerChart, {
    "it cannot be read": { seen: { ...held, unreadable: "No." }, to: "pending.unreadable" },
    "it is used": {
      seen: { ...held, held: false, finalizers: ["a"] },
      to: "pending.addingFinalizer",
      effects: sets({ finalizers: ["a", FINALIZER] }),
    },
    "an earlier process may have held it": {
      seen: { ...leaving, held: false, unchecked: true },
      to: "pending.checkingResource",
      effects: [read(target)],
    },
    "it is held": { seen: held, to: "ready" },
    "it is leaving without our finalizer": { seen: { ...leaving, held: false }, to: "deleted" },
    "a routemap has yet to speak": {
      seen: { ...leaving, uncertain: true },
      to: "finalizing.awaitingRoutemaps",
    },
    "a route still has it": {
      seen: { ...leaving, undrained: [self] },
      to: "finalizing.draining",
      reason: /shop/,
    },
    "the drain has timed out": { seen: { ...leaving, undrained: [self], timedOut: true }, ...released },
    "it is drained": { seen: leaving, ...released },
    "nobody uses it": { seen: { ...held, users: [] }, ...released },
    "it has left the watch": {
      seen: { ...leaving, finalizers: undefined },
      to: "finalizing.readingResource",
      effects: [read(target)],
    },
    "it has only lost its label": {
      seen: { ...leaving, finalizers: [FINALIZER], resourceVersion: "7" },
      to: "finalizing.removingFinalizer",
      effects: sets({ finalizers: null, resourceVersion: "7" }),
    },
  });
});
