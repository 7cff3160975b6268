import { ApiError } from "../../kube/api-error.ts";

export const NOT_MODELLED = 501;

/** A guess could make a test pass that the real server would fail. */
export function notModelled(what: string): ApiError {
  return new ApiError(NOT_MODELLED, `the embedded cluster does not model ${what}`);
}
