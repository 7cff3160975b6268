import { patchStatus, type Effects, type Settled } from "watchkeeper";
import { NODE_GROUP } from "./inputs.ts";
import { errorOf, type Observation } from "./observe.ts";

/** Other hooks own every other field of the status. */
export function status({ seen }: Settled<Observation>): Effects {
  const error = errorOf(seen);
  if (error === undefined) return undefined;
  return patchStatus({ ...NODE_GROUP, name: seen.name }, { error: seen.error }, { error });
}
