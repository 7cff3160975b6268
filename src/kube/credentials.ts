import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { dig, listAt, messageOf, stringAt } from "../json/narrow.ts";
import type { Clock } from "../time/clock.ts";
import type { Connection } from "./kubeconfig.ts";

const REREAD_MS = 60_000;
const PLUGIN_TIMEOUT_MS = 120_000;

export interface Credential {
  authorization?: string;
  ca?: string;
  cert?: string;
  key?: string;
  expires: number;
}

/** Loads a user's credential once for all concurrent requests, and again when it expires or is rejected. */
export class Credentials {
  #current: Credential | undefined;
  #loading: Promise<Credential> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly clock: Clock,
  ) {}

  async get(): Promise<Credential> {
    if (this.#current && this.clock.now() < this.#current.expires) return this.#current;
    this.#loading ??= this.#load().finally(() => (this.#loading = undefined));
    return (this.#current = await this.#loading);
  }

  reject(credential: Credential): void {
    if (credential === this.#current) this.#current = undefined;
  }

  async #load(): Promise<Credential> {
    const { cluster, user } = this.connection;
    const stored = {
      ca: await pem(cluster.caData, cluster.caFile),
      cert: await pem(user.certData, user.certFile),
      key: await pem(user.keyData, user.keyFile),
    };
    // As in kubectl, a credential in the kubeconfig wins over its plugin, which may stand for another user.
    const given = user.token || user.tokenFile || user.username || (stored.cert && stored.key);
    if (user.exec && !given) return { ...stored, ...(await runPlugin(this.connection, stored.ca)) };
    return { ...stored, authorization: await this.#authorization(), expires: this.clock.now() + REREAD_MS };
  }

  async #authorization(): Promise<string | undefined> {
    const { user } = this.connection;
    if (user.authProvider) return stringAt(await viaClientNode(this.connection), "headers", "Authorization");
    if (user.username)
      return `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
    return bearer(user.tokenFile ? await readFile(user.tokenFile, "utf8") : user.token);
  }
}

/** client-node's `KubeConfig` costs 65 MB to import, so it serves only `auth-provider` and `proxy-url`. */
export async function viaClientNode({ cluster, user }: Connection): Promise<RequestOptions> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

function bearer(token: string | undefined): string | undefined {
  return token ? `Bearer ${token.trim()}` : undefined;
}

async function pem(base64: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, "base64").toString();
  return file ? readFile(file, "utf8") : undefined;
}

async function runPlugin({ cluster, user }: Connection, ca: string | undefined): Promise<Credential> {
  const plugin: unknown = user.exec;
  const command = stringAt(plugin, "command") ?? "";
  const about = {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    "proxy-url": cluster.proxyUrl,
  };
  const spec = { interactive: false, cluster: dig(plugin, "provideClusterInfo") ? about : undefined };
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    KUBERNETES_EXEC_INFO: JSON.stringify({
      apiVersion: dig(plugin, "apiVersion"),
      kind: "ExecCredential",
      spec,
    }),
  };
  for (const item of listAt(plugin, "env")) env[String(dig(item, "name"))] = String(dig(item, "value"));
  try {
    const running = promisify(execFile)(
      /[/\\]/.test(command) ? resolve(user.folder ?? "", command) : command,
      listAt(plugin, "args").map(String),
      { env, timeout: PLUGIN_TIMEOUT_MS },
    );
    // A plugin that prompts must fail now, and not at the timeout.
    running.child.stdin?.end();
    const status = dig(JSON.parse((await running).stdout), "status");
    const [token, cert] = [stringAt(status, "token"), stringAt(status, "clientCertificateData")];
    if (!token && !cert) throw new Error("it gave neither a token nor a certificate");
    return {
      authorization: bearer(token),
      ...(cert && { cert, key: stringAt(status, "clientKeyData") }),
      expires: Date.parse(stringAt(status, "expirationTimestamp") ?? "") || Infinity,
    };
  } catch (error) {
    throw new Error(`the credential plugin ${command} failed: ${problemOf(error, plugin)}`);
  }
}

/** A JSON error quotes the output, and a failed command its arguments. Either may hold a token, so neither is kept. */
function problemOf(error: unknown, plugin: unknown): string {
  if (error instanceof SyntaxError) return "it printed no JSON";
  if (dig(error, "code") === "ENOENT")
    return `it is not installed. ${stringAt(plugin, "installHint") ?? ""}`.trim();
  const stderr = stringAt(error, "stderr");
  if (stderr === undefined) return messageOf(error);
  return stderr.trim() || (dig(error, "killed") ? "it did not finish in time" : "it exited with an error");
}
