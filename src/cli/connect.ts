import { messageOf, stringAt } from "../json/narrow.ts";
import { hasStatus } from "../kube/api-error.ts";
import { Client } from "../kube/client.ts";
import { loadConnection, type ConnectionOptions } from "../kube/kubeconfig.ts";
import { HttpsTransport } from "../kube/transport.ts";
import { UserError } from "../log/user-error.ts";
import type { ClusterMark } from "../store/fitness.ts";

/** A client, and the context's namespace. */
export function connect(options: ConnectionOptions): { client: Client; namespace: string } {
  const connection = loadConnection(options);
  return { client: new Client(new HttpsTransport(connection)), namespace: connection.namespace };
}

/** Fails with the cause and the cure unless the server answers and accepts our credentials. */
export async function checkConnection(client: Client): Promise<void> {
  try {
    await client.request("GET", "/api", { timeoutMs: 10_000 });
  } catch (error) {
    // Any other answer comes from a server that is starting or busy, and is retried.
    if (!hasStatus(error, 0, 401)) return;
    const message =
      error.status === 401
        ? `${client.transport.server} rejects our credentials. Log in again, or pass another --context.`
        : `Cannot reach the cluster: ${messageOf(error)}. Check that it is up, and --kubeconfig and --context.`;
    throw new UserError(message, { cause: error });
  }
}

/**
 * The uid of an object that outlasts a change of the cluster's address. A daemon whose rights end at its namespaces
 * cannot read kube-system, and takes the ConfigMap that Kubernetes puts in each. If neither can be read, there is none.
 */
export async function markCluster(
  client: Client,
  { namespace, namespaces }: { namespace: string; namespaces?: string[] },
): Promise<ClusterMark | undefined> {
  const local = `namespaces/${namespaces?.toSorted()[0] ?? namespace}/configmaps/kube-root-ca.crt`;
  for (const name of namespaces ? [local] : ["namespaces/kube-system", local]) {
    const reply = await client.request("GET", `/api/v1/${name}`, { timeoutMs: 5000 }).catch(() => undefined);
    const uid = stringAt(reply?.body, "metadata", "uid");
    if (uid) return { name, uid };
  }
  return undefined;
}
