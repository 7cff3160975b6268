import { dig, fieldsAt, listAt, numberAt, stringAt } from "../../json/narrow.ts";
import { conditionOf, exists, paused, verdict, when, type Rule } from "./verdict.ts";

const STUCK = /^Err|Error$|BackOff$|^InvalidImageName$/;

function containerError(status: unknown): string | undefined {
  const name = `Container ${stringAt(status, "name") ?? "without a name"}`;
  const exitCode = numberAt(status, "state", "terminated", "exitCode");
  if (exitCode) return `${name} exited with code ${exitCode}`;
  const waiting = fieldsAt(status, "state", "waiting");
  const [reason = "", message] = [stringAt(waiting, "reason"), stringAt(waiting, "message")];
  return STUCK.test(reason) ? `${name} is in ${reason}${message ? `: ${message}` : ""}` : undefined;
}

export const pod: Rule = (object) => {
  const phase = stringAt(object, "status", "phase");
  const error = ["initContainerStatuses", "containerStatuses"]
    .flatMap((field) => listAt(object, "status", field))
    .map(containerError)
    .find(Boolean);
  const said = stringAt(object, "status", "message") || error;
  if (phase === "Succeeded") return verdict("ready", "Completed", "It has completed");
  if (phase === "Failed") return verdict("failed", "PodFailed", said ?? "It has failed");
  if (phase === "Unknown") return verdict("unknown", "NodeLost", said ?? "Its node does not report");
  if (phase === "Running" && when(object, "Ready", true)) return verdict("ready", "Available", "It is ready");
  if (error) return verdict("degraded", "ContainerError", error);
  const unscheduled = when(object, "PodScheduled", false);
  if (unscheduled?.reason === "Unschedulable")
    return verdict("degraded", "Unschedulable", unscheduled.message);
  return verdict("progressing", "Starting", when(object, "Ready", false)?.message ?? "It is starting");
};

export const job: Rule = (object) => {
  const failed = when(object, "Failed", true);
  if (failed) return verdict("failed", "JobFailed", failed.message);
  if (when(object, "Complete", true)) return verdict("ready", "Completed", "It has completed");
  if (dig(object, "spec", "suspend") === true) return paused();
  const counts = ["active", "succeeded", "failed"].map(
    (of) => `${numberAt(object, "status", of) ?? 0} ${of}`,
  );
  return verdict("progressing", "Running", counts.join(", "));
};

export const cronJob: Rule = (object) => (dig(object, "spec", "suspend") === true ? paused() : exists());

export const service: Rule = (object) => {
  const addresses = [
    ...listAt(object, "status", "loadBalancer", "ingress"),
    ...listAt(object, "spec", "externalIPs"),
  ];
  return stringAt(object, "spec", "type") === "LoadBalancer" && addresses.length === 0
    ? verdict("progressing", "NoAddress", "The load balancer has no address yet")
    : exists();
};

export const claim: Rule = (object, { bindsOnFirstConsumer }) => {
  const phase = stringAt(object, "status", "phase");
  if (phase === "Bound") return verdict("ready", "Bound", "It is bound");
  if (phase === "Lost") return verdict("failed", "VolumeLost", "Its volume is lost");
  return bindsOnFirstConsumer
    ? verdict("suspended", "AwaitingConsumer", "It binds when a Pod uses it")
    : verdict("progressing", "Unbound", "It is not bound yet");
};

export const autoscaler: Rule = (object) => {
  const [unable, inactive] = [when(object, "AbleToScale", false), when(object, "ScalingActive", false)];
  if (unable?.reason.startsWith("Failed")) return verdict("degraded", "CannotScale", unable.message);
  if (inactive?.reason === "InvalidSelector") return verdict("degraded", "CannotScale", inactive.message);
  if (inactive && inactive.reason !== "ScalingDisabled")
    return verdict("ready", "NoMetrics", inactive.message);
  return exists();
};

export const definition: Rule = (object) => {
  const conflict = when(object, "NamesAccepted", false);
  if (conflict) return verdict("failed", "NameConflict", conflict.message);
  return when(object, "Established", true)
    ? verdict("ready", "Available", "It is established")
    : verdict("progressing", "Starting", "It is not established yet");
};

export const apiService: Rule = (object) => {
  const available = conditionOf(object, "Available");
  if (available?.holds === undefined)
    return verdict("progressing", "Starting", "It has not been checked yet");
  return available.holds
    ? verdict("ready", "Available", available.message)
    : verdict("degraded", "Unavailable", available.message);
};
