import { dig, listAt, numberAt, stringAt } from "../json/narrow.ts";
import type { HttpReply } from "./transport.ts";

const LONGEST_MESSAGE = 2000;
const LONGEST_RETRY_AFTER_S = 300;

/** A request that failed. `status` is 0 when there was no reply, in which case a write may still have landed. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The server's `Status` object, if it sent one. */
    readonly body?: unknown,
    readonly retryAfterMs = 0,
  ) {
    super(message.slice(0, LONGEST_MESSAGE));
  }

  get namespaceClosed(): boolean {
    if (this.status === 404) return dig(this.body, "details", "kind") === "namespaces";
    return listAt(this.body, "details", "causes").some(
      (cause) => dig(cause, "reason") === "NamespaceTerminating",
    );
  }

  static fromStatus(body: unknown, status = numberAt(body, "code") ?? 500, retryAfter?: string): ApiError {
    const seconds = Number(retryAfter ?? dig(body, "details", "retryAfterSeconds")) || 0;
    const message = stringAt(body, "message") || `HTTP ${status}`;
    return new ApiError(status, message, body, Math.min(seconds, LONGEST_RETRY_AFTER_S) * 1000);
  }

  /** Priority and fairness, proxies and unserved paths answer in plain text. */
  static fromReply({ status, body, retryAfter }: HttpReply): ApiError {
    try {
      return ApiError.fromStatus(JSON.parse(body), status, retryAfter);
    } catch {
      return ApiError.fromStatus({ message: body.trim() }, status, retryAfter);
    }
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}
