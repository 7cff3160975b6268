import { isKubeObject, sameJson, type ApiResource, type KubeObject } from "watchkeeper";
import { ApiError, hasStatus, pathOf, type ApiRequest, type Client } from "watchkeeper/kube";
import type { AnyObject } from "../kinds.ts";
import { stale } from "../retries.ts";

export const JSON_PATCH = "application/json-patch+json";

export interface Writer {
  client: Client;
  resource: ApiResource;
  dryRun: boolean;
  fieldManager: string;
}

/** One write: a PATCH of the given type, or without one a POST. */
export async function send(
  { client, resource, dryRun, fieldManager }: Writer,
  { metadata: { namespace, name } }: AnyObject,
  body: unknown,
  contentType?: string,
  extra?: ApiRequest["query"],
): Promise<KubeObject> {
  const query = { fieldManager, fieldValidation: "Strict", dryRun: dryRun ? "All" : undefined, ...extra };
  const reply = await (contentType
    ? client.request("PATCH", pathOf(resource, namespace, name), { body, contentType, query })
    : client.request("POST", pathOf(resource, namespace), { body, query }));
  if (isKubeObject(reply.body)) return reply.body;
  throw new ApiError(0, `the reply is not a ${resource.kind}`);
}

/** For the PATCH of an object that was just read: a 404 means that it has gone since. */
export function readAgainIfGone(error: unknown): never {
  throw hasStatus(error, 404) ? stale("the object") : error;
}

/** Deletes exactly this object, and gives it back if it lingers. One that is gone or replaced counts as deleted. */
export async function sendDelete(
  { client, resource, dryRun }: Omit<Writer, "fieldManager">,
  { metadata: { namespace, name, uid } }: KubeObject,
): Promise<KubeObject | undefined> {
  // By default, deleting a Job orphans its Pods. The server reads no option from the query once there is a body.
  const body = {
    preconditions: { uid },
    propagationPolicy: "Background",
    dryRun: dryRun ? ["All"] : undefined,
  };
  try {
    const query = { dryRun: body.dryRun?.[0] };
    const reply = (await client.request("DELETE", pathOf(resource, namespace, name), { body, query })).body;
    return isKubeObject(reply) && reply.metadata.deletionTimestamp ? reply : undefined;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    // Admission can conflict too, so only a read shows that it was the uid.
    if (hasStatus(error, 409) && (await client.get(resource, namespace, name))?.metadata.uid !== uid)
      return undefined;
    throw error;
  }
}

/** A dry run keeps the version even when it changes the object. */
export function outcomeOf(live: KubeObject, reply: KubeObject, dryRun: boolean): "configured" | "unchanged" {
  const content = (object: KubeObject): unknown => ({
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  });
  const same = dryRun
    ? sameJson(content(live), content(reply))
    : live.metadata.resourceVersion === reply.metadata.resourceVersion;
  return same ? "unchanged" : "configured";
}
