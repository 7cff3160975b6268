import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createSecureContext } from "node:tls";
import { UserError } from "../log/user-error.ts";
import { systemClock, type Clock } from "../time/clock.ts";
import { Credentials, viaClientNode, type Credential } from "./credentials.ts";
import type { Connection } from "./kubeconfig.ts";

const TCP_KEEP_ALIVE_MS = 30_000;

export interface HttpRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With the query. */
  path: string;
  headers: Record<string, string>;
  body?: string;
  /** For the whole exchange, so that a silent connection ends too. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Streams a 200 reply line by line in place of collecting it. A throw ends the request. */
  stream?: { opened(): void; line(line: string): void };
}

export interface HttpReply {
  status: number;
  body: string;
  retryAfter?: string;
  warnings: string[];
}

/** Carries one request to an API server. It rejects only when there is no complete reply. */
export interface Transport {
  readonly server: string;
  send(request: HttpRequest): Promise<HttpReply>;
  close(): void;
}

/** Plain JSON over kept-alive connections. client-node's client opens one per request and drops fields. */
export class HttpsTransport implements Transport {
  readonly server: string;
  readonly #credentials: Credentials;
  readonly #url: URL;
  #pool: { credential: Credential; agent: Promise<http.Agent> } | undefined;

  constructor(
    private readonly connection: Connection,
    clock: Clock = systemClock,
  ) {
    this.server = connection.cluster.server;
    const url = this.server.includes("://") ? this.server : `https://${this.server}`;
    if (!URL.canParse(url))
      throw new UserError(`The kubeconfig's server "${this.server}" is not a URL such as https://host:6443.`);
    this.#url = new URL(url);
    this.#credentials = new Credentials(connection, clock);
  }

  async send(request: HttpRequest): Promise<HttpReply> {
    const credential = await this.#credentials.get();
    const reply = await this.#exchange(request, credential, await this.#agent(credential));
    if (reply.status === 401) this.#credentials.reject(credential);
    return reply;
  }

  close(): void {
    this.#pool?.agent.then((agent) => agent.destroy()).catch(() => {});
    this.#pool = undefined;
  }

  /** A connection is bound to the certificates that opened it, so new ones need a new pool. */
  #agent(credential: Credential): Promise<http.Agent> {
    const old = this.#pool?.credential;
    if (!this.#pool || old?.cert !== credential.cert || old?.ca !== credential.ca) {
      this.#pool = { credential, agent: this.#createAgent(credential) };
    }
    return this.#pool.agent;
  }

  async #createAgent({ ca, cert, key }: Credential): Promise<http.Agent> {
    const { cluster } = this.connection;
    const options = { keepAlive: true, keepAliveMsecs: TCP_KEEP_ALIVE_MS };
    if (!cluster.proxyUrl) {
      if (this.#url.protocol === "http:") return new http.Agent(options);
      const verify = { servername: cluster.tlsServerName, rejectUnauthorized: !cluster.skipTLSVerify };
      // Given the certificates themselves, the agent would make them into a key for every request.
      return new https.Agent({
        ...options,
        ...verify,
        secureContext: createSecureContext({ ca, cert, key }),
      });
    }
    const user = { name: "proxied", certData: cert && btoa(cert), keyData: key && btoa(key) };
    const { agent } = await viaClientNode({ ...this.connection, user });
    if (!(agent instanceof https.Agent || agent instanceof http.Agent)) throw new Error("unusable proxy-url");
    Object.assign(Reflect.get(agent, "options"), options);
    return Object.assign(agent, options);
  }

  #exchange(request: HttpRequest, credential: Credential, agent: http.Agent): Promise<HttpReply> {
    const { user } = this.connection;
    const { protocol, hostname, port, pathname } = this.#url;
    const headers: http.OutgoingHttpHeaders = {
      "user-agent": "watchkeeper",
      ...user.impersonation,
      ...request.headers,
    };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (request.body !== undefined) headers["content-length"] = Buffer.byteLength(request.body);
    const { method, signal } = request;
    const path = pathname.replace(/\/$/, "") + request.path;
    const options = {
      hostname: hostname.replace(/^\[|\]$/g, ""),
      port,
      method,
      path,
      headers,
      agent,
      signal,
    };

    return new Promise((resolve, reject) => {
      const outgoing = (protocol === "http:" ? http : https).request(options);
      const fail = (error: unknown): void => {
        reject(error);
        outgoing.destroy();
      };
      const timer = setTimeout(
        () => fail(new Error(`no reply in ${request.timeoutMs / 1000} s`)),
        request.timeoutMs,
      );
      outgoing.on("close", () => clearTimeout(timer)).on("error", fail);
      outgoing.on("response", (incoming) => receive(incoming, request, resolve, fail));
      outgoing.end(request.body);
    });
  }
}

function receive(
  incoming: IncomingMessage,
  request: HttpRequest,
  resolve: (reply: HttpReply) => void,
  fail: (error: unknown) => void,
): void {
  const status = incoming.statusCode ?? 0;
  const stream = status === 200 ? request.stream : undefined;
  let body = "";
  if (stream) incoming.socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
  stream?.opened();
  incoming.setEncoding("utf8").on("error", fail);
  incoming.on("data", (chunk: string) => {
    body += chunk;
    if (!stream || !chunk.includes("\n")) return;
    const lines = body.split("\n");
    body = lines.pop() ?? "";
    try {
      for (const line of lines) if (line) stream.line(line);
    } catch (error) {
      fail(error);
    }
  });
  incoming.on("end", () => {
    const { warning, "retry-after": retryAfter } = incoming.headers;
    resolve({ status, body, retryAfter, warnings: warning ? (incoming.headersDistinct.warning ?? []) : [] });
  });
}
