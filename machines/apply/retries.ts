import { backoff, dig, listAt } from "watchkeeper";
import { ApiError } from "watchkeeper/kube";

const MOST_RETRIES = 5;

/** What is left of one task's retries. Each starts again from its read. */
export class Retries {
  #conflicts = 0;
  #faults = 0;

  /** How long to wait before the next attempt, or `undefined` if there is to be none. */
  after(error: unknown): number | undefined {
    if (!(error instanceof ApiError)) return undefined;
    if (isStale(error)) return ++this.#conflicts > MOST_RETRIES ? undefined : 0;
    if (!isTransient(error) || ++this.#faults > MOST_RETRIES) return undefined;
    return Math.max(backoff(this.#faults + 1), error.retryAfterMs);
  }
}

export function isTransient({ status }: ApiError): boolean {
  return status === 0 || status === 429 || status >= 500;
}

/** A conflict between field managers is a 409 too, but reading again does not cure it. */
function isStale(error: ApiError): boolean {
  return error.status === 409 && fieldConflicts(error).length === 0;
}

export function causesOf(error: ApiError): unknown[] {
  return listAt(error.body, "details", "causes");
}

export function fieldConflicts(error: ApiError): unknown[] {
  return causesOf(error).filter((cause) => dig(cause, "reason") === "FieldManagerConflict");
}

/** Says that the object changed under us, so the attempt starts again. */
export function stale(what: string): ApiError {
  return new ApiError(409, `${what} keeps changing`);
}
