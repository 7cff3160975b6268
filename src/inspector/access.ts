import { createHash, timingSafeEqual } from "node:crypto";
import { isIPv4 } from "node:net";
import type { MiddlewareHandler } from "hono";
import { UserError } from "../log/user-error.ts";

const TOKEN_VARIABLE = "WATCHKEEPER_TOKEN";

/** The token that the inspector asks for, and that the commands send. */
export function readToken(env: NodeJS.ProcessEnv): string | undefined {
  // A Secret made from a file usually ends in a newline.
  const token = env[TOKEN_VARIABLE]?.trim() || undefined;
  if (token === undefined || /^[!-~]{16,}$/.test(token)) return token;
  throw new UserError(`${TOKEN_VARIABLE} must be at least 16 ASCII characters, with no space.`);
}

export function requireTokenBeyondLoopback(host: string, token: string | undefined): void {
  if (token !== undefined || isLoopback(host)) return;
  throw new UserError(
    `Other machines can reach ${host}, so the inspector needs a token there: set ${TOKEN_VARIABLE}. ` +
      "To expose only a daemon's probes and metrics, use --probes.",
  );
}

/**
 * Keeps other sites out. Their pages cannot send the token. Without one, they are known by their Origin, or by
 * their Host if they have pointed a name of their own at loopback.
 */
export function ownSiteOnly(token: string | undefined): MiddlewareHandler {
  return async (c, next) => {
    const [url, origin] = [new URL(c.req.url), c.req.header("origin")];
    if (token === undefined && !isLoopback(url.hostname))
      return c.json({ error: `Use localhost or 127.0.0.1. Any other Host needs ${TOKEN_VARIABLE}.` }, 403);
    if (origin !== undefined && URL.parse(origin)?.host !== url.host)
      return c.json({ error: "Requests from another site are refused." }, 403);
    return next();
  };
}

export function tokenHoldersOnly(token: string | undefined): MiddlewareHandler {
  const digest = (text = ""): Buffer => createHash("sha256").update(text).digest();
  return async (c, next) => {
    const given = c.req.header("authorization")?.replace(/^Bearer +/i, "");
    if (token === undefined || timingSafeEqual(digest(given), digest(token))) return next();
    const error = `This inspector needs the token that it was given in ${TOKEN_VARIABLE}.`;
    return c.json({ error }, 401, { "www-authenticate": "Bearer" });
  };
}

function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}
