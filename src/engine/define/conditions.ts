import { listAt, stringAt } from "../../json/narrow.ts";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

function isCondition(value: unknown): value is Condition {
  return stringAt(value, "type") !== undefined && stringAt(value, "status") !== undefined;
}

/** The well-formed items of `status.conditions`, with all their fields. */
export function conditionsOf(status: unknown): Condition[] {
  return listAt(status, "conditions").filter(isCondition);
}

/** A time as Kubernetes writes it, in whole seconds. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+/, "");
}
