import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { newClusters, newContexts, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import type { Cluster, User } from "@kubernetes/client-node";
import { dig, fieldsAt, listAt, messageOf, stringAt } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { readYaml } from "./yaml.ts";

const POD_CREDENTIALS = "/var/run/secrets/kubernetes.io/serviceaccount";

/** How to reach one cluster as one user. Every path in it is absolute. */
export interface Connection {
  cluster: Cluster;
  user: User & { tokenFile?: string; impersonation?: Record<string, string[]>; folder?: string };
  namespace: string;
}

export interface ConnectionOptions {
  kubeconfig?: string;
  context?: string;
}

interface ConfigFile {
  path: string;
  content: unknown;
}

/** Finds the connection as kubectl does: the flag, `KUBECONFIG`, `~/.kube/config`, then the pod's own account. */
export function loadConnection(options: ConnectionOptions, env = process.env): Connection {
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), ".kube", "config")];
  const paths =
    options.kubeconfig === undefined ? listed.filter((path) => existsSync(path)) : [options.kubeconfig];
  if (paths.length > 0) return fromFiles(paths.map(readConfigFile), options.context);
  if (env.KUBERNETES_SERVICE_HOST && options.context === undefined) return inCluster(env);
  throw new UserError(`No kubeconfig at ${listed.join(", ")}. Pass --kubeconfig or set KUBECONFIG.`);
}

function readConfigFile(path: string): ConfigFile {
  try {
    return { path: resolve(path), content: readYaml(readFileSync(path), path)[0]?.value };
  } catch (error) {
    throw new UserError(`Cannot read the kubeconfig: ${messageOf(error)}`, { cause: error });
  }
}

function fromFiles(files: ConfigFile[], wanted: string | undefined): Connection {
  const name = wanted ?? files.map((file) => stringAt(file.content, "current-context")).find(Boolean);
  if (!name) throw new UserError("The kubeconfig has no current-context. Pass --context.");
  const context = findEntry(files, "contexts", name, newContexts).parsed;
  const cluster = findEntry(files, "clusters", context.cluster, newClusters);
  return {
    cluster: { ...cluster.parsed, caFile: cluster.locate(cluster.parsed.caFile) },
    user: context.user ? userFrom(files, context.user) : { name: "anonymous" },
    namespace: context.namespace ?? "default",
  };
}

function userFrom(files: ConfigFile[], name: string): Connection["user"] {
  const { parsed, raw, folder, locate } = findEntry(files, "users", name, newUsers);
  return {
    ...parsed,
    folder,
    certFile: locate(parsed.certFile),
    keyFile: locate(parsed.keyFile),
    tokenFile: locate(stringAt(raw, "user", "tokenFile")),
    impersonation: impersonationOf(dig(raw, "user")),
  };
}

interface Entry<T> {
  parsed: T;
  raw: unknown;
  folder: string;
  locate: (path: string | undefined) => string | undefined;
}

/** The first entry of a name wins, and its paths are relative to its own file. */
function findEntry<T>(
  files: ConfigFile[],
  list: string,
  name: string,
  parse: (raw: unknown[]) => T[],
): Entry<T> {
  for (const { path, content } of files) {
    const raw = listAt(content, list).find((entry) => String(dig(entry, "name")) === name);
    const folder = dirname(path);
    try {
      const [parsed] = raw === undefined ? [] : parse([raw]);
      if (parsed)
        return { parsed, raw, folder, locate: (file) => (file ? resolve(folder, file) : undefined) };
    } catch (error) {
      throw new UserError(`${path}: "${name}" is incomplete: ${messageOf(error)}`, { cause: error });
    }
  }
  throw new UserError(`The kubeconfig has no "${name}" under ${list}. See: kubectl config get-${list}`);
}

function inCluster(env: NodeJS.ProcessEnv): Connection {
  const host = env.KUBERNETES_SERVICE_HOST ?? "";
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`;
  if (!existsSync(`${POD_CREDENTIALS}/token`)) {
    throw new UserError("This pod has no ServiceAccount token. Set automountServiceAccountToken: true.");
  }
  return {
    cluster: { name: "in-cluster", server, caFile: `${POD_CREDENTIALS}/ca.crt`, skipTLSVerify: false },
    user: { name: "in-cluster", tokenFile: `${POD_CREDENTIALS}/token` },
    namespace: readFileSync(`${POD_CREDENTIALS}/namespace`, "utf8").trim(),
  };
}

/** The headers for `as`, `as-uid`, `as-groups` and `as-user-extra`. */
function impersonationOf(user: unknown): Record<string, string[]> {
  const extra = Object.entries(fieldsAt(user, "as-user-extra") ?? {});
  const headers: [string, unknown][] = [
    ["user", dig(user, "as")],
    ["uid", dig(user, "as-uid")],
    ["group", dig(user, "as-groups")],
    ...extra.map(([key, values]): [string, unknown] => [`extra-${encodeURIComponent(key)}`, values]),
  ];
  return Object.fromEntries(
    headers.flatMap(([name, values]) =>
      values ? [[`impersonate-${name}`, [values].flat().map(String)]] : [],
    ),
  );
}
