import { stringAt } from "../../json/narrow.ts";
import { exists, verdict, type Rule } from "./verdict.ts";

function reportOf(object: unknown): unknown {
  try {
    return JSON.parse(stringAt(object, "metadata", "annotations", "watchkeeper.dev/status") ?? "null");
  } catch {
    return null;
  }
}

/** A ConfigMap has no status, so one that is a routemap reports in an annotation. Any other merely exists. */
export const configMap: Rule = (object) => {
  const report = reportOf(object);
  const [phase, substate = ""] = [stringAt(report, "state"), stringAt(report, "reason")];
  const message = stringAt(report, "message") || `The routemap is ${phase} (${substate})`;
  if (phase === "ready") return verdict("ready", "Available", message);
  if (phase !== "pending") return exists();
  return substate === "syncing"
    ? verdict("progressing", "Reconciling", message)
    : verdict("degraded", "NotReady", message);
};
