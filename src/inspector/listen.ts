import { once } from "node:events";
import { createServer } from "node:http";
import type { Server } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { messageOf, stringAt } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";

const MOST_REQUESTS_A_CONNECTION = 100;
const STALL_MS = 60_000;

export interface Address {
  host: string;
  port: number;
}

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export async function listen(app: Hono, address: Address, flag = "--listen"): Promise<Listening> {
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => {
    const answer = (): void => void handle(request, response);
    // A pipelined request gets the socket in its turn. An answer made sooner would pile up behind a stalled client.
    if (response.socket) answer();
    else response.once("socket", answer);
  });
  server.maxRequestsPerSocket = MOST_REQUESTS_A_CONNECTION;
  server.timeout = STALL_MS;
  return {
    url: `http://${await bind(server, address, flag)}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Gives `HOST:PORT`, with the port that was picked if 0 was asked for. */
export async function bind(server: Server, { host, port }: Address, flag: string): Promise<string> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const cause = stringAt(error, "code") === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Give another address with ${flag}.`, {
      cause: error,
    });
  }
  const address = server.address();
  return `${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`;
}
