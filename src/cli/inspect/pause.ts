import { ApiError } from "../../kube/api-error.ts";
import { MERGE_PATCH, pathOf, type ApiResource } from "../../kube/client.ts";
import { discover, type Catalog } from "../../kube/discovery.ts";
import type { ConnectionOptions } from "../../kube/kubeconfig.ts";
import { describe } from "../../kube/objects.ts";
import { PAUSED_ANNOTATION } from "../../kube/view.ts";
import { printable } from "../../log/log.ts";
import { UserError } from "../../log/user-error.ts";
import { checkConnection, connect } from "../connect.ts";
import { parseTarget, type Target } from "./target.ts";

export interface PauseFlags extends ConnectionOptions {
  namespace?: string;
}

/** It goes to the API server and not to the daemon, so that RBAC and the audit log see the caller. */
export async function setPaused(paused: boolean, text: string, flags: PauseFlags): Promise<void> {
  const target = parseTarget(text);
  const { client, namespace: contextNamespace } = connect(flags);
  try {
    await checkConnection(client);
    const resource = resourceFor(target, await discover(client));
    const namespace = resource.namespaced ? flags.namespace || contextNamespace : undefined;
    await client.request("PATCH", pathOf(resource, namespace, target.name), {
      body: { metadata: { annotations: { [PAUSED_ANNOTATION]: paused ? "true" : null } } },
      contentType: MERGE_PATCH,
      query: { fieldManager: "watchkeeper-pause" },
    });
    const object = describe({ kind: resource.kind, namespace, name: target.name });
    console.log(printable(`${object} is ${paused ? "paused" : "resumed"}.`));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new UserError(`Cannot ${paused ? "pause" : "resume"} ${text}: ${error.message}`, { cause: error });
  } finally {
    client.transport.close();
  }
}

/** A core kind wins, as in kubectl. Between other groups, a guess could pause the wrong object. */
function resourceFor({ kind, group }: Target, { groups }: Catalog): ApiResource {
  const named = (resource: ApiResource): boolean =>
    [resource.kind.toLowerCase(), resource.plural, ...resource.shortNames].includes(kind);
  const found = [...groups]
    .filter(([name]) => (group ?? name) === name)
    .flatMap(([, versions]) => versions.flatMap(({ resources }) => resources).find(named) ?? []);
  const chosen = found.length === 1 ? found[0] : found.find((resource) => resource.group === "");
  if (chosen) return chosen;
  if (found.length === 0)
    throw new UserError(
      `The cluster has no kind "${kind}"${group ? ` in ${group}` : ""}. Name the object's kind, not its machine.`,
    );
  throw new UserError(
    `"${kind}" could be ${found.map((resource) => `${kind}.${resource.group}`).join(" or ")}. Say which.`,
  );
}
