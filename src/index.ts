// The public API: everything that a machine, ours or a user's, may import.
export { statechart, type Chart } from "./engine/define/chart.ts";
export {
  mailbox,
  Unknown,
  type Cluster,
  type Mailbox,
  type Reads,
  type Request,
} from "./engine/define/cluster.ts";
export { conditionsOf, timestamp, withCondition, type Condition } from "./engine/define/conditions.ts";
export {
  controller,
  keyedController,
  type Controller,
  type Gauge,
  type KeySource,
  type Notice,
  type Observed,
  type Settled,
} from "./engine/define/controller.ts";
export {
  addFinalizer,
  apply,
  create,
  external,
  get,
  list,
  patch,
  patchStatus,
  read,
  remove,
  removeFinalizer,
  type Effect,
  type Effects,
  type Failure,
  type Outcome,
} from "./engine/define/effects.ts";
export type { Machine } from "./engine/define/machine.ts";
export { managed, readyCondition, type Managed } from "./engine/define/managed.ts";
export { own, type Child, type Owned } from "./engine/define/owned.ts";
export type { Item, Picture, TreeItem } from "./engine/define/picture.ts";
export { source, type OpenSource, type Source } from "./engine/define/source.ts";
export type { Finding, Upkeep } from "./engine/define/upkeep.ts";
export { WATCH, workflow, type LeaseTerms, type Right, type Surroundings } from "./engine/define/workflow.ts";

export { byteOrder, canonicalJson } from "./json/canonical.ts";
export { mergePatch, sameJson } from "./json/compare.ts";
export { fingerprint } from "./json/fingerprint.ts";
export {
  dig,
  fieldsAt,
  isFields,
  listAt,
  messageOf,
  numberAt,
  stringAt,
  type Fields,
} from "./json/narrow.ts";
export type { ApiResource } from "./kube/client.ts";
export { describeKind, type KindRef } from "./kube/discovery.ts";
export {
  health,
  statusExpectedOf,
  type Health,
  type HealthContext,
  type HealthState,
  type StatusExpected,
} from "./kube/health/index.ts";
export {
  describe,
  groupVersion,
  isKubeObject,
  keyOf,
  keyText,
  metaOf,
  type KubeObject,
  type Manifest,
  type Meta,
  type ObjectKey,
  type OwnerReference,
  type Ref,
} from "./kube/objects.ts";
export { isDnsName, isNamespace } from "./kube/names.ts";
export { readYaml, YamlError } from "./kube/yaml.ts";
export { UserError } from "./log/user-error.ts";
export { backoff } from "./time/backoff.ts";
export { parseDuration } from "./time/duration.ts";
