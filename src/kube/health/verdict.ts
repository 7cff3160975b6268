import { dig, isFields, listAt, numberAt, stringAt } from "../../json/narrow.ts";

export type HealthState =
  "ready" | "suspended" | "progressing" | "degraded" | "failed" | "terminating" | "unknown";

export interface Health {
  state: HealthState;
  /** One word in CamelCase, for programs. */
  reason: string;
  /** For people: counts, or the deciding condition's message. */
  message: string;
  /** When the verdict changes even if the object does not. */
  recheckAt?: number;
}

/** Whether an object without a status is still to get one. `maybe` waits a few seconds for it. */
export type StatusExpected = "always" | "maybe" | "never";

/** What the object itself does not show. */
export interface HealthContext {
  /** In milliseconds since the epoch. */
  now: number;
  statusExpected?: StatusExpected;
  /** For a PersistentVolumeClaim: its StorageClass waits for the first consumer. */
  bindsOnFirstConsumer?: boolean;
}

export type Rule = (object: unknown, context: HealthContext) => Health;

export function verdict(state: HealthState, reason: string, message: string): Health {
  return { state, reason, message };
}

/** Most objects have this verdict, and caches keep it. */
const EXISTS = Object.freeze(verdict("ready", "Exists", "It exists"));

export const exists = (): Health => EXISTS;
export const paused = (): Health => verdict("suspended", "Paused", "It is paused");
export const notObserved = (): Health =>
  verdict("progressing", "NotObserved", "Its controller has not seen the latest spec");

interface Condition {
  /** `undefined` for Unknown. */
  holds: boolean | undefined;
  reason: string;
  /** Never empty. */
  message: string;
  observedGeneration: unknown;
}

export function conditionOf(object: unknown, type: string): Condition | undefined {
  const found = listAt(object, "status", "conditions").find((entry) => dig(entry, "type") === type);
  if (!isFields(found)) return undefined;
  const status = typeof found.status === "boolean" ? `${found.status}` : stringAt(found, "status");
  const word = status?.toLowerCase();
  const reason = stringAt(found, "reason") ?? "";
  return {
    holds: word === "true" || word === "false" ? word === "true" : undefined,
    reason,
    message: stringAt(found, "message") || `${type} is ${status || "Unknown"}${reason && ` (${reason})`}`,
    observedGeneration: found.observedGeneration,
  };
}

/** The condition of this type, if it has this status. */
export function when(object: unknown, type: string, holds: boolean): Condition | undefined {
  const condition = conditionOf(object, type);
  return condition?.holds === holds ? condition : undefined;
}

/** An integer, or a string of digits. Some controllers put a hash there, which is no generation. */
export function generationOf(value: unknown): number | undefined {
  if (typeof value === "string") return /^\d+$/.test(value) ? Number(value) : undefined;
  return typeof value === "number" && Number.isInteger(value) ? value : undefined;
}

export function isStale(observedGeneration: unknown, object: unknown): boolean {
  return (generationOf(observedGeneration) ?? Infinity) < (numberAt(object, "metadata", "generation") ?? 0);
}
