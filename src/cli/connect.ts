import { messageOf } from "../json/narrow.ts";
import { hasStatus } from "../kube/api-error.ts";
import { Client } from "../kube/client.ts";
import { loadConnection, type ConnectionOptions } from "../kube/kubeconfig.ts";
import { HttpsTransport } from "../kube/transport.ts";
import { UserError } from "../log/user-error.ts";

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
