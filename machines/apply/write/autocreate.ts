import { createHash } from "node:crypto";
import { dig, fieldsAt, stringAt, type KubeObject, type Manifest } from "watchkeeper";
import { hasStatus, MERGE_PATCH } from "watchkeeper/kube";
import { annotation, groupKind, stamped, type AnyObject } from "../kinds.ts";
import { stale } from "../retries.ts";
import { PART_OF, type Decorator } from "./decorators.ts";
import { JSON_PATCH, send, sendDelete, type Writer } from "./send.ts";

const MARK = "watchkeeper.dev/autocreate";
const MARK_PATH = `/metadata/annotations/${MARK.replace("/", "~1")}`;

/** Marks a CronJob that asks for a first Job, in the very request that creates it. */
export const autocreate: Decorator = (next) => (object, context) => {
  if (groupKind(object) !== "CronJob.batch") return next(object, context);
  const asks = annotation(object, "mia-platform.eu/autocreate") === "true";
  const mark = context.live ? annotation(context.live, MARK) : asks ? "pending" : undefined;
  // A mark that was exported with the manifest would start a Job on every run.
  const unmarked = annotation(object, MARK) ? stamped(object, "annotations", { [MARK]: undefined }) : object;
  return next(unmarked, mark ? { ...context, marks: { ...context.marks, [MARK]: mark } } : context);
};

export function owesJob(object: AnyObject | undefined): boolean {
  return (
    object !== undefined && groupKind(object) === "CronJob.batch" && annotation(object, MARK) !== undefined
  );
}

/** Under a dry run a new CronJob has no lasting uid, so the real run's suffix will differ. */
export function firstJobName({ metadata }: AnyObject): string {
  const uid = stringAt(metadata, "uid") ?? "";
  return `${metadata.name}-${createHash("sha256").update(uid).digest("hex").slice(0, 10)}`;
}

/**
 * Takes one step towards a CronJob's first Job, and gives the CronJob as it then is.
 *
 * The Job is created suspended, the mark moves to `created`, and only then does the Job start. A suspended Job
 * cannot finish and be cleaned up, so whichever request is the last before a crash, the Job runs once.
 */
export async function advanceFirstJob(cronJob: KubeObject, cronJobs: Writer): Promise<KubeObject> {
  const jobs = { ...cronJobs, resource: { ...cronJobs.resource, kind: "Job", plural: "jobs" } };
  const job = firstJob(cronJob);
  const { namespace, name, uid } = cronJob.metadata;
  if (annotation(cronJob, MARK) !== "pending") {
    const suspend = dig(cronJob, "spec", "jobTemplate", "spec", "suspend") ?? false;
    await send(jobs, job, { spec: { suspend } }, MERGE_PATCH).catch(unless("NotFound"));
    return send(cronJobs, cronJob, { metadata: { uid, annotations: { [MARK]: null } } }, MERGE_PATCH);
  }

  const created = await send(jobs, job, job).catch(unless("AlreadyExists"));
  const operations = [
    { op: "test", path: "/metadata/uid", value: uid },
    { op: "test", path: MARK_PATH, value: "pending" },
    { op: "replace", path: MARK_PATH, value: "created" },
  ];
  try {
    return await send(cronJobs, cronJob, operations, JSON_PATCH);
  } catch (error) {
    if (!hasStatus(error, 422)) throw error;
    const now = await cronJobs.client.get(cronJobs.resource, namespace, name);
    if (now?.metadata.uid === uid && annotation(now, MARK) === "pending") throw error;
    // Another run has finished, and its Job has come and gone.
    if (created && (now?.metadata.uid !== uid || !owesJob(now))) await sendDelete(jobs, created);
    if (!now) throw stale("the CronJob");
    return now;
  }
}

function firstJob(cronJob: KubeObject): Manifest {
  const template = fieldsAt(cronJob, "spec", "jobTemplate");
  const metadata = {
    name: firstJobName(cronJob),
    namespace: cronJob.metadata.namespace,
    labels: { ...fieldsAt(template, "metadata", "labels"), [PART_OF]: undefined },
    annotations: {
      ...fieldsAt(template, "metadata", "annotations"),
      "cronjob.kubernetes.io/instantiate": "manual",
    },
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata,
    spec: { ...fieldsAt(template, "spec"), suspend: true },
  };
}

/** By the server's reason: a busy ResourceQuota also gives 409, and a proxy 404, and neither speaks of the Job. */
function unless(reason: string): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, 404, 409) || dig(error.body, "reason") !== reason) throw error;
  };
}
