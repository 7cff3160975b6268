import { listAt, stringAt } from "../../json/narrow.ts";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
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

/**
 * Sets one condition in its place, and leaves the list alone if it already says the same. `lastTransitionTime`
 * moves when the status does, and the field named `onAnyChange` whenever anything does.
 */
export function withCondition(
  conditions: Condition[],
  { type, status, reason, message, observedGeneration }: Condition,
  at: number,
  onAnyChange?: "lastTransitionTime" | "lastUpdateTime",
): Condition[] {
  const old = conditions.find((condition) => condition.type === type);
  const unmoved = old?.status === status ? old : undefined;
  const same = unmoved && unmoved.reason === reason && unmoved.message === message;
  if (same && unmoved.observedGeneration === observedGeneration) return conditions;
  const now = timestamp(at);
  const next: Condition & { lastUpdateTime?: string } = {
    type,
    status,
    reason,
    message,
    observedGeneration,
    lastTransitionTime: unmoved?.lastTransitionTime ?? now,
  };
  if (onAnyChange) next[onAnyChange] = now;
  return old ? conditions.with(conditions.indexOf(old), next) : [...conditions, next];
}
