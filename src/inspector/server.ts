import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { z } from "zod";
import type { Engine } from "../engine/engine.ts";
import { messageOf, stringAt } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { actorQuery, listActors } from "./actors.ts";
import { createMetrics } from "./metrics.ts";

export interface Address {
  host: string;
  port: number;
}

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export function createApp(engine: Engine): Hono {
  const metrics = createMetrics(engine);
  return new Hono()
    .get("/healthz", (c) =>
      engine.services.scheduler.stalled
        ? c.text("The engine has stopped making progress.\n", 503)
        : c.text("ok\n"),
    )
    .get("/readyz", (c) =>
      engine.unsynced === undefined ? c.text("ok\n") : c.text(`${engine.unsynced}\n`, 503),
    )
    .get("/metrics", async (c) =>
      c.text(await metrics.metrics(), 200, { "content-type": metrics.contentType }),
    )
    .get("/api/actors", (c) => {
      const query = actorQuery.safeParse(c.req.query());
      return query.success
        ? c.json(listActors(engine, query.data))
        : c.json({ error: z.prettifyError(query.error) }, 400);
    });
}

export async function listen(app: Hono, { host, port }: Address): Promise<Listening> {
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void handle(request, response));
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const cause = stringAt(error, "code") === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Give another address with --listen.`, {
      cause: error,
    });
  }
  const address = server.address();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
