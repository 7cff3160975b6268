import { readToken } from "../../inspector/access.ts";
import { parseAnswer, type Answers, type Query } from "../../inspector/answers.ts";
import { queryString } from "../../inspector/wording.ts";
import { messageOf, stringAt } from "../../json/narrow.ts";
import { UserError } from "../../log/user-error.ts";
import { DEFAULT_URL, type AskFlags } from "./options.ts";

const TIMEOUT_MS = 10_000;

export type Ask = <Name extends keyof Answers>(name: Name, query?: Query) => Promise<Answers[Name]>;
type Get = (path: string) => Response | Promise<Response>;

/** Calls the inspector's API: a daemon's, or one that runs in this process on a state file. */
export async function asker({ url = DEFAULT_URL, state }: AskFlags): Promise<Ask> {
  const get = state === undefined ? fromDaemon(url) : await fromFile(state);
  return async <Name extends keyof Answers>(name: Name, query: Query = {}) => {
    const reply = await get(`/api/${name}${queryString(query)}`);
    if (!reply.headers.get("content-type")?.includes("json"))
      throw new UserError(`${url} is not a Watchkeeper inspector (HTTP ${reply.status}). Check --url.`);
    const body = parseAnswer<Name>(await reply.text());
    if (!reply.ok)
      throw new UserError(stringAt(body, "error") ?? `${url} answers with HTTP ${reply.status}.`);
    return body;
  };
}

function fromDaemon(given: string): Get {
  const url = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (!url?.protocol.startsWith("http")) throw new UserError(`--url must be like ${DEFAULT_URL}.`);
  const base = url.origin + url.pathname.replace(/\/$/, "");
  const token = readToken(process.env);
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  return async (path) => {
    try {
      return await fetch(base + path, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    } catch (error) {
      const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
      throw new UserError(
        `No daemon answers at ${base} (${cause}). Give its address with --url, or its file with --state.`,
        { cause: error },
      );
    }
  };
}

async function fromFile(path: string): Promise<Get> {
  const [{ createApi }, { fileSubject }] = await Promise.all([
    import("../../inspector/api.ts"),
    import("../../inspector/subject.ts"),
  ]);
  return createApi(fileSubject(path)).request;
}
