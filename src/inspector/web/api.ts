import { useEffect, useState } from "react";
import { messageOf, stringAt } from "../../json/narrow.ts";
import { parseAnswer, type Answers, type Query } from "../answers.ts";
import { queryString } from "../wording.ts";

const POLL_MS = 700;
const TIMEOUT_MS = 5000;
const TOKEN = "watchkeeper.token";

export interface Polled<T> {
  /** The last answer, which outlives a problem. */
  data?: T;
  /** The status is 0 if there was no reply. */
  problem?: { status: number; message: string };
}

export function keepToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

export async function call(method: "GET" | "POST", path: string): Promise<Polled<string>> {
  const token = sessionStorage.getItem(TOKEN);
  try {
    const headers: HeadersInit = token ? { authorization: `Bearer ${token}` } : {};
    const reply = await fetch(`api/${path}`, { method, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (reply.ok) return { data: await reply.text() };
    const message = stringAt(await reply.json(), "error") ?? reply.statusText;
    return { problem: { status: reply.status, message } };
  } catch (error) {
    return { problem: { status: 0, message: messageOf(error) } };
  }
}

/** Asks again after each answer, while the page is visible. A slow browser therefore only asks less often. */
export function usePoll<Name extends keyof Answers>(
  name: Name,
  query: Query = {},
  everyMs = POLL_MS,
): Polled<Answers[Name]> {
  const path = name + queryString(query);
  const [polled, setPolled] = useState<Polled<Answers[Name]>>({});
  useEffect(() => {
    let [timer, stopped] = [0, false];
    let last: string | undefined;
    async function poll(): Promise<void> {
      const { data, problem } = document.hidden ? { data: last } : await call("GET", path);
      if (stopped) return;
      if (problem) setPolled((before) => ({ ...before, problem }));
      else if (data !== undefined && data !== last) setPolled({ data: parseAnswer<Name>(data) });
      last = data;
      timer = window.setTimeout(() => void poll(), data === undefined ? POLL_MS : everyMs);
    }
    void poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [path, everyMs]);
  return polled;
}
