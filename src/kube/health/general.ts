import { dig, fieldsAt, listAt, stringAt } from "../../json/narrow.ts";
import {
  conditionOf,
  exists,
  isStale,
  notObserved,
  paused,
  verdict,
  when,
  type Health,
  type HealthContext,
  type Rule,
  type StatusExpected,
} from "./verdict.ts";

const BUSY =
  /^(pending|progressing|inprogress|reconciling|provisioning|creating|initializing|updating|upgrading|deploying)$/i;
const ALARMS = ["Failed", "Degraded", "Error", "Invalid", "InvalidSpec", "NotReady"];
const LIKE_READY = ["Succeeded", "Available", "Programmed", "Healthy", "Synced"];
const STATUS_GRACE_MS = 5000;

/** For a kind without a rule of its own: the conventions that most controllers follow, the most explicit first. */
export const general: Rule = (object, context) =>
  byProgress(object) ??
  byCondition(object, "Ready") ??
  byAlarm(object) ??
  byPhase(object) ??
  LIKE_READY.map((type) => byCondition(object, type)).find(Boolean) ??
  byMissingStatus(object, context) ??
  exists();

function byProgress(object: unknown): Health | undefined {
  const [stalled, reconciling] = [when(object, "Stalled", true), when(object, "Reconciling", true)];
  if (stalled) return verdict("failed", "Stalled", stalled.message);
  if (reconciling) return verdict("progressing", "Reconciling", reconciling.message);
  return ["suspend", "paused"].some((field) => dig(object, "spec", field) === true) ? paused() : undefined;
}

function byCondition(object: unknown, type: string): Health | undefined {
  const condition = conditionOf(object, type);
  if (!condition) return undefined;
  const { holds, reason, message } = condition;
  if (isStale(condition.observedGeneration, object)) return notObserved();
  if (holds) return verdict("ready", "Available", message);
  if (holds === undefined || BUSY.test(reason)) return verdict("progressing", "Reconciling", message);
  return type === "Succeeded"
    ? verdict("failed", "RunFailed", message)
    : verdict("degraded", "NotReady", message);
}

function byAlarm(object: unknown): Health | undefined {
  const alarm = ALARMS.map((type) => when(object, type, true)).find(Boolean);
  return alarm && verdict("degraded", "NotReady", alarm.message);
}

function byPhase(object: unknown): Health | undefined {
  const phase = stringAt(object, "status", "phase") || (stringAt(object, "status", "state") ?? "");
  const message = stringAt(object, "status", "message") || `It reports ${phase}`;
  if (/fail|error|degraded|invalid/i.test(phase)) return verdict("degraded", "NotReady", message);
  if (BUSY.test(phase)) return verdict("progressing", "Reconciling", message);
  return /^(paused|suspended)$/i.test(phase) ? paused() : undefined;
}

function byMissingStatus(object: unknown, { now, statusExpected }: HealthContext): Health | undefined {
  if (Object.keys(fieldsAt(object, "status") ?? {}).length > 0) return undefined;
  const awaiting = verdict("progressing", "AwaitingStatus", "Its controller has not reported yet");
  if (statusExpected === "always") return awaiting;
  const recheckAt = Date.parse(stringAt(object, "metadata", "creationTimestamp") ?? "") + STATUS_GRACE_MS;
  return statusExpected === "maybe" && now < recheckAt ? { ...awaiting, recheckAt } : undefined;
}

/** What a CustomResourceDefinition promises of its objects at one version (by default, the stored one). */
export function statusExpectedOf(definition: unknown, version?: string): StatusExpected {
  const served = listAt(definition, "spec", "versions").find((entry) =>
    version === undefined ? dig(entry, "storage") === true : dig(entry, "name") === version,
  );
  const columns = listAt(served, "additionalPrinterColumns").map((column) => stringAt(column, "jsonPath"));
  if (columns.some((path) => /^\.status\b/.test(path ?? ""))) return "always";
  return fieldsAt(served, "subresources", "status") ? "maybe" : "never";
}
