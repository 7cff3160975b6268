import type { Fields, KubeObject, Manifest } from "watchkeeper";
import { MERGE_PATCH } from "watchkeeper/kube";
import { jsonMergePatch, strategicPatch, type Schema } from "watchkeeper/merge";
import { stamped, without } from "../kinds.ts";
import type { ApplyContext, ApplyFn, Written } from "./decorators.ts";
import { appliedBefore, recorded, withSharedFields } from "./record.ts";
import { outcomeOf, readAgainIfGone, send } from "./send.ts";

const STRATEGIC_PATCH = "application/strategic-merge-patch+json";

/** The default innermost step. */
export const createOrPatch: ApplyFn = (object, context) =>
  context.live ? patch(object, context.live, context) : create(object, context);

/** POSTs the manifest with its record. */
export async function create(object: Manifest, context: ApplyContext): Promise<Written> {
  const manifest = await recorded(object, undefined, context.schema, context.warn);
  // On a create, the server would store "" for a null in a map of strings.
  const body = without(null, stamped(manifest, "annotations", context.marks));
  return { outcome: "created", object: await send(context, object, body) };
}

/** PATCHes the live object with the three-way difference, unless there is none. */
export async function patch(object: Manifest, live: KubeObject, context: ApplyContext): Promise<Written> {
  const schema = await context.schema();
  const body = await patchFor(object, live, schema, context.warn);
  if (Object.keys(body).length === 0) return { outcome: "unchanged", object: live };
  const reply = await send(context, object, body, schema ? STRATEGIC_PATCH : MERGE_PATCH).catch(
    readAgainIfGone,
  );
  return { outcome: outcomeOf(live, reply, context.dryRun), object: reply };
}

export async function patchFor(
  object: Manifest,
  live: KubeObject,
  schema: Schema | undefined,
  warn: (message: string) => void,
): Promise<Fields> {
  const old = appliedBefore(live, schema, warn);
  const wanted = withSharedFields(await recorded(object, live, async () => schema, warn), old);
  return schema ? strategicPatch({ old, wanted, live }, schema) : jsonMergePatch({ old, wanted, live });
}
