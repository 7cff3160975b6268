import { dig, fieldsAt, listAt, stringAt, type KubeObject } from "watchkeeper";
import { APPLY_PATCH, hasStatus, withSecretData } from "watchkeeper/kube";
import { unite } from "watchkeeper/merge";
import { stamped } from "../kinds.ts";
import { fieldConflicts } from "../retries.ts";
import type { ApplyContext, ApplyFn } from "./decorators.ts";
import { NO_RECORDS, RECORDS } from "./record.ts";
import { JSON_PATCH, outcomeOf, readAgainIfGone, send } from "./send.ts";

/** The innermost step under `serverSide`. */
export const serverSideApply: ApplyFn = async (object, context) => {
  const { live, dryRun } = context;
  const body = stamped(withSecretData(object), "annotations", { ...NO_RECORDS, ...context.marks });
  // An empty map would be a field of ours, and owning it would count as a change.
  if (Object.keys(fieldsAt(body.metadata, "annotations") ?? {}).length === 0)
    delete body.metadata.annotations;
  const clientSide = listAt(live, "metadata", "managedFields").filter(ownsRecord);
  if (live && clientSide.length > 0 && !dryRun) await handOver(live, clientSide, context);

  const write = (force: boolean): Promise<KubeObject> => send(context, object, body, APPLY_PATCH, { force });
  const reply = await write(context.forceConflicts).catch((error: unknown) => {
    // A dry run cannot hand fields over, so it meets conflicts that the real run will not.
    if (dryRun && conflictsOnlyWith(error, clientSide)) return write(true);
    throw error;
  });
  return { outcome: live ? outcomeOf(live, reply, dryRun) : "created", object: reply };
};

function ownsRecord(entry: unknown): boolean {
  const annotations = dig(entry, "fieldsV1", "f:metadata", "f:annotations");
  return dig(entry, "operation") === "Update" && RECORDS.some((key) => dig(annotations, `f:${key}`));
}

/** Makes what client-side applies wrote our own. Otherwise we would conflict with it, and dropped keys would stay. */
async function handOver(live: KubeObject, clientSide: unknown[], context: ApplyContext): Promise<void> {
  const { fieldManager: manager } = context;
  const entries = listAt(live, "metadata", "managedFields");
  const ours = entries.filter(
    (entry) =>
      dig(entry, "manager") === manager && dig(entry, "operation") === "Apply" && !dig(entry, "subresource"),
  );
  const merged = [...ours, ...clientSide];
  const fieldsV1 = merged.map((entry) => dig(entry, "fieldsV1")).reduce((a, b) => unite(a, b));
  const value = [
    ...entries.filter((entry) => !merged.includes(entry)),
    { ...fieldsAt(merged[0]), manager, operation: "Apply", fieldsV1 },
  ];
  const operations = [
    { op: "replace", path: "/metadata/managedFields", value },
    { op: "replace", path: "/metadata/resourceVersion", value: live.metadata.resourceVersion },
  ];
  await send(context, live, operations, JSON_PATCH).catch(readAgainIfGone);
}

function conflictsOnlyWith(error: unknown, entries: unknown[]): boolean {
  const conflicts = hasStatus(error, 409) ? fieldConflicts(error) : [];
  const isWith = (conflict: unknown, entry: unknown): boolean =>
    stringAt(conflict, "message")?.includes(JSON.stringify(dig(entry, "manager"))) ?? false;
  return (
    conflicts.length > 0 && conflicts.every((conflict) => entries.some((entry) => isWith(conflict, entry)))
  );
}
