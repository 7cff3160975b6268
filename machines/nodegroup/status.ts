import { canonicalJson, patchStatus, type Effects, type Picture, type Settled } from "watchkeeper";
import { NODE_GROUP } from "./inputs.ts";
import { errorOf, type Observation } from "./observe.ts";

/** Other hooks own every other field of the status. */
export function status({ seen }: Settled<Observation>): Effects {
  const error = errorOf(seen);
  if (error === undefined) return undefined;
  return patchStatus({ ...NODE_GROUP, name: seen.name }, { error: seen.error }, { error });
}

export function picture({ answer }: Observation): Picture[] {
  if (!answer?.stored) return [];
  const rows = Object.entries(answer.stored).map(([label, value]) => [
    { label },
    { label: canonicalJson(value) },
  ]);
  const title = answer.published ? "Published entry" : "Stored entry, still in use";
  return [{ type: "table", title, columns: ["Key", "Value"], rows }];
}
