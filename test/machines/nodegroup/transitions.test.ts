import { test } from "vitest";
import { get, read } from "watchkeeper";
import { checkTransitions } from "watchkeeper/testing";
import { chart as globals } from "../../../machines/nodegroup/globals/machine.ts";
import { chart as group } from "../../../machines/nodegroup/machine.ts";
import { problems } from "../../../machines/nodegroup/problems.ts";
import { chart as publisher } from "../../../machines/nodegroup/publisher/machine.ts";
import { GROUP_CRD, STORED } from "./fixtures.ts";

const output = { group: "", kind: "ConfigMap", namespace: "ops", name: "values" };
const badGlobals = { reason: "badGlobals", message: "Kubernetes version is unknown." } as const;

test("a group settles by its observation alone", () => {
  const base = { name: "web", output };
  const stored = { stored: { name: "web" }, crd: "crd-1", published: false };
  const published = { ...stored, published: true };
  const failures = [
    badGlobals,
    problems.noProvider(),
    problems.wrongKind("A", "B"),
    problems.classMissing("A", "std"),
    problems.noCapacity("A", "std"),
    problems.unknownZones(["y", "x"]),
    problems.noZones(),
    problems.criUnsupported(),
  ].flatMap((problem) => {
    const to = `pending.${problem.reason}`;
    return [
      [
        `${to}, new`,
        { seen: { ...base, problem, answer: { published: false } }, to, reason: problem.message },
      ],
      [`${to}, stored`, { seen: { ...base, problem, answer: stored }, to, reason: problem.message + STORED }],
    ];
  });
  checkTransitions(group, {
    ...Object.fromEntries(failures),
    "an input is not synced": {
      seen: { ...base, waiting: { cause: "Cannot watch." }, answer: stored },
      to: "pending.waitingForInputs",
      reason: "Cannot watch.",
    },
    "the publisher has not answered": { seen: { ...base, error: "" }, to: "pending.publishing" },
    "the write is refused": {
      seen: { ...base, error: "", answer: { ...stored, obstacle: "Too long" } },
      to: "pending.publishing",
      reason: "Writing its entry to ConfigMap ops/values. Too long",
    },
    "status.error is absent": {
      seen: { ...base, answer: published },
      to: "pending.publishing",
      reason: /status.error/,
    },
    "all is written": { seen: { ...base, error: "", answer: published }, to: "ready.published" },
    "gone, and the output is unknown": { seen: { ...base, proof: "none" }, to: "finalizing.confirming" },
    "reported deleted": {
      seen: { ...base, proof: "none", answer: stored },
      to: "finalizing.confirming",
      effects: [read({ apiVersion: "deckhouse.io/v1", kind: "NodeGroup", name: "web" })],
    },
    "not found by a live read": {
      seen: { ...base, proof: "groupAbsent", answer: stored },
      to: "finalizing.confirming",
      effects: [{ ...read(GROUP_CRD), note: "crd-1" }],
    },
    "the CRD went too": { seen: { ...base, proof: "orphaned", answer: stored }, to: "finalizing.orphaned" },
    "the deletion is proven": {
      seen: { ...base, proof: "proven", answer: stored },
      to: "finalizing.unpublishing",
    },
    "the entry is gone": {
      seen: { ...base, proof: "orphaned", answer: { published: false } },
      to: "deleted",
    },
  });
});

test("the publisher settles by its observation alone", () => {
  const base = { output, fetched: true, exists: true, runtimes: [] };
  const write = { entries: [], state: { last: {}, crds: {} } };
  checkTransitions(publisher, {
    "a new leader": {
      seen: { ...base, fetched: false, write },
      to: "pending.reading",
      effects: ["readOutput"],
    },
    "a broken output": {
      seen: { ...base, unreadable: "no list" },
      to: "pending.unreadable",
      reason: /no list/,
    },
    "a failing group has machines": {
      seen: { ...base, exists: false, hold: { message: "Held.", failing: true } },
      to: "pending.held",
      reason: "Held.",
    },
    "a group is undecided": {
      seen: { ...base, exists: false, hold: { message: "Waiting." } },
      to: "pending.waitingForInputs",
    },
    "no output": {
      seen: { ...base, exists: false, write },
      to: "pending.creating",
      effects: ["createOutput"],
    },
    "a change": { seen: { ...base, write }, to: "pending.updating", effects: ["updateOutput"] },
    "another output is configured": { seen: { ...base, superseded: true }, to: "deleted" },
    "no change": { seen: base, to: "ready" },
  });
});

test("the global values settle by their observation alone", () => {
  const values = { clusterUUID: "u", version: { major: 1, minor: 30 }, static: {} };
  const effects = [get("/version")];
  checkTransitions(globals, {
    "a source is forbidden": { seen: { unsynced: "Cannot watch." }, to: "pending.waitingForInputs" },
    "other globals are configured": { seen: { superseded: true }, to: "deleted" },
    "no version yet": { seen: { versionDue: true }, to: "pending.readingVersion", effects },
    "bad values": { seen: { values: badGlobals, versionDue: true }, to: "pending.invalid", effects },
    "an old version": { seen: { values, versionDue: true }, to: "ready", effects },
    "a recent one": { seen: { values }, to: "ready", reason: "Nodes get Kubernetes 1.30." },
  });
});
