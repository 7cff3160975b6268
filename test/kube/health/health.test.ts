import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { health, statusExpectedOf } from "../../../src/kube/health/index.ts";
import { corpusFile, hasCorpus, readCase } from "../../support/corpus.ts";

const CREATED = Date.parse("2026-01-01T00:00:00Z");
const metadata = { name: "x", generation: 3, creationTimestamp: "2026-01-01T00:00:00Z" };
const of =
  (apiVersion: string, kind: string) =>
  (status?: unknown, spec: object = {}) => ({ apiVersion, kind, metadata, spec, status });
const workload =
  (kind: string, apiVersion = "apps/v1") =>
  (status: object, spec?: object) =>
    of(apiVersion, kind)({ observedGeneration: 3, ...status }, spec);
const is = (type: string, status: unknown, reason?: string, more?: object) => ({
  conditions: [{ type, status, reason, ...more }],
});
const waiting = (reason: string) => [{ name: "app", state: { waiting: { reason } } }];
const routemap = (report: unknown) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { annotations: { "watchkeeper.dev/status": JSON.stringify(report) } },
});

const [deployment, statefulSet, daemonSet] = ["Deployment", "StatefulSet", "DaemonSet"].map((k) =>
  workload(k),
);
const [pod, service, claim] = ["Pod", "Service", "PersistentVolumeClaim"].map((kind) => of("v1", kind));
const [job, custom] = [of("batch/v1", "Job"), of("example.com/v1", "Widget")];
const autoscaler = of("autoscaling/v2", "HorizontalPodAutoscaler");
const definition = of("apiextensions.k8s.io/v1", "CustomResourceDefinition");
const apiService = of("apiregistration.k8s.io/v1", "APIService");
const one = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const timedOut = is("Progressing", "False", "ProgressDeadlineExceeded");
const revised = {
  replicas: 3,
  readyReplicas: 3,
  updatedReplicas: 1,
  currentRevision: "a",
  updateRevision: "b",
};
const balancer = { type: "LoadBalancer" };

// prettier-ignore
const CASES = [
  ["anything being deleted", { ...custom(), metadata: { deletionTimestamp: "now" } }, "terminating/Deleting"],
  ["a Deployment with all its replicas", deployment(one), "ready/Available"],
  ["a Deployment without a status", of("extensions/v1beta1", "Deployment")(), "progressing/NotObserved"],
  ["a Deployment past its deadline", deployment(timedOut), "failed/ProgressDeadlineExceeded"],
  ["the same Deployment, just fixed", deployment({ ...timedOut, observedGeneration: 2 }), "progressing/NotObserved"],
  ["a Deployment blocked by quota", deployment({ ...one, ...is("ReplicaFailure", "True") }), "degraded/ReplicaFailure"],
  ["a paused Deployment that serves nothing", deployment({}, { paused: true }), "degraded/Unavailable"],
  ["a paused Deployment", deployment(one, { paused: true }), "suspended/Paused"],
  ["a Deployment with an old Pod left", deployment({ ...one, replicas: 2 }), "progressing/Rollout"],
  ["a Deployment that wants none", deployment({}, { replicas: 0 }), "ready/ScaledToZero"],
  ["a StatefulSet between revisions", statefulSet(revised, { replicas: 3 }), "progressing/Rollout"],
  ["a StatefulSet at its partition", statefulSet(revised, { replicas: 3, updateStrategy: { rollingUpdate: { partition: 2 } } }), "ready/Available"],
  ["an OnDelete StatefulSet between revisions", statefulSet(revised, { replicas: 3, updateStrategy: { type: "OnDelete" } }), "ready/Available"],
  ["an OnDelete StatefulSet with no Pod ready", statefulSet({}, { updateStrategy: { type: "OnDelete" } }), "degraded/Unavailable"],
  ["a DaemonSet with old Pods", daemonSet({ desiredNumberScheduled: 2, numberAvailable: 2 }), "progressing/Rollout"],
  ["a DaemonSet that fits no node", daemonSet({}), "ready/Available"],
  ["a ReplicationController that wants none", workload("ReplicationController", "v1")({}, { replicas: 0 }), "ready/Available"],
  ["a finished Pod", pod({ phase: "Succeeded" }), "ready/Completed"],
  ["a failed Pod", pod({ phase: "Failed" }), "failed/PodFailed"],
  ["a Pod on a lost node", pod({ phase: "Unknown" }), "unknown/NodeLost"],
  ["a ready Pod", pod({ phase: "Running", ...is("Ready", "True") }), "ready/Available"],
  ["a Pod whose init container loops", pod({ initContainerStatuses: waiting("CrashLoopBackOff") }), "degraded/ContainerError"],
  ["a Pod being created", pod({ containerStatuses: waiting("ContainerCreating") }), "progressing/Starting"],
  ["a Pod that fits no node", pod(is("PodScheduled", "False", "Unschedulable")), "degraded/Unschedulable"],
  ["a running Job", job({ active: 1 }), "progressing/Running"],
  ["a resumed Job", job(is("Suspended", "False")), "progressing/Running"],
  ["a failed Job", job(is("Failed", "True")), "failed/JobFailed"],
  ["a finished Job", job(is("Complete", "True"), { suspend: true }), "ready/Completed"],
  ["a suspended CronJob", of("batch/v1", "CronJob")({}, { suspend: true }), "suspended/Paused"],
  ["an Ingress without an address", of("networking.k8s.io/v1", "Ingress")({ loadBalancer: {} }), "ready/Exists"],
  ["a LoadBalancer without an address", service({}, balancer), "progressing/NoAddress"],
  ["a LoadBalancer with externalIPs", service({}, { ...balancer, externalIPs: ["192.0.2.1"] }), "ready/Exists"],
  ["a LoadBalancer with a hostname", service({ loadBalancer: { ingress: [{ hostname: "a" }] } }, balancer), "ready/Exists"],
  ["a LoadBalancer with an empty entry", service({ loadBalancer: { ingress: [{}] } }, balancer), "ready/Exists"],
  ["another group's Service", of("serving.knative.dev/v1", "Service")(is("Ready", "False")), "degraded/NotReady"],
  ["a lost claim", claim({ phase: "Lost" }), "failed/VolumeLost"],
  ["an unbound claim", claim({ phase: "Pending" }), "progressing/Unbound"],
  ["a claim that waits for a Pod", claim({}), "suspended/AwaitingConsumer", { bindsOnFirstConsumer: true }],
  ["an autoscaler that lacks metrics", autoscaler(is("ScalingActive", "False", "FailedGetResourceMetric")), "ready/NoMetrics"],
  ["an autoscaler at zero", autoscaler(is("ScalingActive", "False", "ScalingDisabled")), "ready/Exists"],
  ["an autoscaler without its target", autoscaler(is("AbleToScale", "False", "FailedGetScale")), "degraded/CannotScale"],
  ["a CRD whose name is taken", definition(is("NamesAccepted", "False")), "failed/NameConflict"],
  ["an established CRD", definition(is("Established", "True")), "ready/Available"],
  ["an APIService that is down", apiService(is("Available", "False")), "degraded/Unavailable"],
  ["a new APIService", apiService(), "progressing/Starting"],
  ["Ready without a reason", custom(is("Ready", "True")), "ready/Available"],
  ["Ready as a boolean", custom(is("Ready", false)), "degraded/NotReady"],
  ["Ready False while busy", custom(is("Ready", "false", "Provisioning")), "progressing/Reconciling"],
  ["Ready for an older spec", custom(is("Ready", "True", "", { observedGeneration: "2" })), "progressing/NotObserved"],
  ["a hash for a generation", custom({ observedGeneration: "1a" }), "ready/Exists"],
  ["Stalled, though suspended", custom(is("Stalled", "True"), { suspend: true }), "failed/Stalled"],
  ["an alarm", custom(is("InvalidSpec", "True")), "degraded/NotReady"],
  ["a failing state", custom({ state: "CreateFailed" }), "degraded/NotReady"],
  ["a busy phase", custom({ phase: "Pending", ...is("Available", "True") }), "progressing/Reconciling"],
  ["a run that failed", custom(is("Succeeded", "False")), "failed/RunFailed"],
  ["conditions that are no list", custom({ conditions: "x" }), "ready/Exists"],
  ["a null status", custom(null), "ready/Exists"],
  ["no status where one always comes", custom({}), "progressing/AwaitingStatus", { statusExpected: "always" }],
  ["a routemap that routes", routemap({ state: "ready", reason: "someVersions" }), "ready/Available"],
  ["a routemap with no version", routemap({ state: "pending", reason: "noVersionAvailable" }), "degraded/NotReady"],
  ["a routemap that waits for a watch", routemap({ state: "pending", reason: "syncing" }), "progressing/Reconciling"],
  ["a ConfigMap with a stray annotation", routemap("{"), "ready/Exists"],
] as const;

const judged = (object: unknown, context?: object) => {
  const { state, reason } = health(object, { now: CREATED + 60_000, ...context });
  return `${state}/${reason}`;
};

test.for(CASES)("judges %s", ([, object, expected, context]) => {
  expect(judged(object, context)).toBe(expected);
});

test("waits five seconds for a status that may never come", () => {
  const at = (ms: number) => health(custom(), { now: CREATED + ms, statusExpected: "maybe" });
  expect(at(2000)).toMatchObject({ reason: "AwaitingStatus", recheckAt: CREATED + 5000 });
  expect([at(5000).reason, at(6000).reason]).toEqual(["Exists", "Exists"]);
});

test("a CRD's columns and subresources say whether a status is expected", () => {
  const subresources = { status: {} };
  const versions = [
    { name: "v1", subresources, additionalPrinterColumns: [{ jsonPath: ".status.phase" }] },
    { name: "v2", subresources, additionalPrinterColumns: [{ jsonPath: ".spec.status" }], storage: true },
    { name: "v3" },
  ];
  const expected = ["v1", "v2", "v3", undefined].map((v) => statusExpectedOf({ spec: { versions } }, v));
  expect(expected).toEqual(["always", "maybe", "never", "maybe"]);
  expect(statusExpectedOf(undefined)).toBe("never");
});

test("gives a verdict with a message whichever field has the wrong type", () => {
  const spoil = (value: unknown, path: number[], junk: unknown): unknown => {
    const entries = Object.entries(value && typeof value === "object" ? value : {});
    if (path.length === 0 || entries.length === 0) return junk;
    const [key, inner] = entries[path[0] % entries.length];
    return Object.assign(structuredClone(value as object), { [key]: spoil(inner, path.slice(1), junk) });
  };
  const objects = fc.constantFrom<unknown>(...CASES.map(([, object]) => object));
  fc.assert(
    fc.property(objects, fc.array(fc.nat(9), { maxLength: 5 }), fc.jsonValue(), (object, path, junk) => {
      expect(health(spoil(object, path, junk), { now: 0, statusExpected: "maybe" }).message).toMatch(/./s);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

describe.skipIf(!hasCorpus)("objects from the tests of Argo CD and kstatus", () => {
  const cases = hasCorpus ? readCase(corpusFile("health/expected.yaml")) : [];
  test.for(cases)("$file", ({ file, state, reason, statusExpected }) => {
    expect(judged(readCase(corpusFile("health/objects", file)), { statusExpected })).toBe(
      `${state}/${reason}`,
    );
  });
});
