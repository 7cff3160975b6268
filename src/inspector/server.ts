import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { packageFile } from "../package.ts";
import { ownSiteOnly, readToken, requireTokenBeyondLoopback, tokenHoldersOnly } from "./access.ts";
import { createApi } from "./api.ts";
import { listen, type Address, type Listening } from "./listen.ts";
import type { Subject } from "./subject.ts";

/** The page may load its own files and nothing else, and no other page may frame it. */
const POLICY = { defaultSrc: ["'self'"], frameAncestors: ["'none'"], baseUri: ["'none'"] };

/** Serves the page and its API, and a daemon's probes. The page's own files hold no data, and need no token. */
export async function serveInspector(
  subject: Subject,
  address: Address,
  { probes = new Hono(), api = new Hono(), env = process.env } = {},
): Promise<Listening> {
  const token = readToken(env);
  requireTokenBeyondLoopback(address.host, token);
  // The first read of a large state file takes a tenth of a second. The first visitor need not wait for it.
  subject.living();
  const app = new Hono()
    .use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }))
    .use(ownSiteOnly(token))
    .use((c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .use("/api/*", tokenHoldersOnly(token))
    .use("/metrics", tokenHoldersOnly(token))
    .route("/", probes)
    .route("/api", api)
    .route("/", createApi(subject))
    .get("*", serveStatic({ root: packageFile("dist", "web") }));
  return listen(app, address);
}
