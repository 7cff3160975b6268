import type { Health } from "watchkeeper";

/** kAppNav's values, worst first. */
export const VALUES = ["Problem", "Warning", "Unknown", "Normal"] as const;
export type Value = (typeof VALUES)[number];

/** The values of `status.components[].status`, worst first. */
const STATUSES = ["InProgress", "Unknown", "Ready"] as const;

/** A member's health in both dialects. */
export interface Grade {
  value: Value;
  status: (typeof STATUSES)[number];
}

const NORMAL: Grade = { value: "Normal", status: "Ready" };
const IDLE: Grade = { value: "Warning", status: "Ready" };
const BUSY: Grade = { value: "Warning", status: "InProgress" };
const BROKEN: Grade = { value: "Problem", status: "InProgress" };
export const UNKNOWN: Grade = { value: "Unknown", status: "Unknown" };

const GRADES: Record<Health["state"], Grade> = {
  ready: NORMAL,
  suspended: NORMAL,
  progressing: BUSY,
  terminating: BUSY,
  degraded: BROKEN,
  failed: BROKEN,
  unknown: UNKNOWN,
};

/** Equal grades are one object, so a Set of them stays small. */
export function gradeOf({ state, reason }: Health): Grade {
  return reason === "ScaledToZero" || reason === "NoMetrics" ? IDLE : GRADES[state];
}

export function worstOf(grades: Iterable<Grade>, precedence: readonly Value[]): Grade {
  const all = [...grades];
  return {
    value: precedence.find((value) => all.some((grade) => grade.value === value)) ?? "Unknown",
    status: STATUSES.find((status) => all.some((grade) => grade.status === status)) ?? "Unknown",
  };
}
