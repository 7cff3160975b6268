import { ApiError } from "../../kube/api-error.ts";
import type { HttpReply, HttpRequest, Transport } from "../../kube/transport.ts";
import type { Cancel, Clock } from "../../time/clock.ts";
import { bodyOf, Interceptor, type Fault, type ProxiedRequest } from "../faults.ts";
import { ADDRESS, statusOf, type Answer, type EmbeddedServer } from "./server.ts";

const RESET = "socket hang up";

/** One request, from its sending to the end of its reply. */
interface Exchange {
  seen: ProxiedRequest;
  open: boolean;
  /** The lines of a watch that are on their way, the next first. */
  lines: string[];
  stalls: number;
  deliver(): void;
  end(result: HttpReply | Error): void;
  cleanUps: Cancel[];
}

/**
 * The way to the embedded server. Each request, reply and watch event takes a random time, so they overtake each
 * other as real ones do. It records and breaks requests as the fault proxy does.
 */
export class EmbeddedNetwork extends Interceptor implements Transport {
  readonly server = ADDRESS;
  readonly #open = new Set<Exchange>();

  constructor(
    private readonly apiServer: EmbeddedServer,
    private readonly clock: Clock,
    private readonly latencyMs = 5,
  ) {
    super();
  }

  /** Whether a request, other than an open watch, awaits its reply. */
  get busy(): boolean {
    return [...this.#open].some(({ seen, lines, stalls }) => !seen.isWatch || (lines.length > 0 && !stalls));
  }

  /** Holds back the events of the open watches whose path has `part`, until the function that is returned is called. */
  stallWatches(part = ""): () => void {
    const stalled = this.#watches(part);
    for (const watch of stalled) watch.stalls++;
    return () => {
      for (const watch of stalled.splice(0))
        if (--watch.stalls === 0) watch.lines.forEach(() => watch.deliver());
    };
  }

  /** Resets the open watches whose path has `part`. */
  cutWatches(part = ""): void {
    for (const watch of this.#watches(part)) watch.end(new Error(RESET));
  }

  send(request: HttpRequest): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      request.signal?.throwIfAborted();
      const exchange = this.#begin(request, (result) =>
        result instanceof Error ? reject(result) : resolve(result),
      );
      this.#later(() => void this.#arrive(request, exchange).catch(exchange.end));
    });
  }

  close(): void {}

  #begin(request: HttpRequest, settle: Exchange["end"]): Exchange {
    const { method, body = "", signal, timeoutMs } = request;
    const abort = (): void => exchange.end(new Error("aborted"));
    const exchange: Exchange = {
      seen: this.record(method, new URL(request.path, ADDRESS), body),
      open: true,
      lines: [],
      stalls: 0,
      cleanUps: [
        this.clock.after(timeoutMs, () => exchange.end(new Error(`no reply in ${timeoutMs / 1000} s`))),
        () => signal?.removeEventListener("abort", abort),
      ],
      end: (result) => {
        exchange.open = false;
        this.#open.delete(exchange);
        for (const cleanUp of exchange.cleanUps.splice(0)) cleanUp();
        settle(result);
      },
      deliver: () =>
        this.#later(() => {
          const line = exchange.open && !exchange.stalls ? exchange.lines.shift() : undefined;
          try {
            if (line) request.stream?.line(line);
          } catch (error) {
            exchange.end(error instanceof Error ? error : new Error(String(error)));
          }
        }),
    };
    signal?.addEventListener("abort", abort);
    this.#open.add(exchange);
    return exchange;
  }

  /** A write that has been sent lands even if its sender has given up. */
  async #arrive(request: HttpRequest, exchange: Exchange): Promise<void> {
    const fault = await this.faultFor(exchange.seen);
    if (fault === "reset") return exchange.end(new Error(RESET));
    const answer: Answer = typeof fault === "object" ? replyTo(fault) : this.apiServer.answer(request);
    exchange.seen.status = answer.status;
    if (fault === "loseReply") return exchange.end(new Error(RESET));
    if (!answer.follow) return this.#later(() => exchange.end(answer));
    if (!exchange.open) return;

    const send = (line: string): void => {
      exchange.lines.push(line);
      exchange.deliver();
    };
    request.stream?.opened();
    const seconds = Number(exchange.seen.query.get("timeoutSeconds"));
    if (seconds)
      exchange.cleanUps.push(this.clock.after(seconds * 1000, () => exchange.stalls || exchange.end(answer)));
    try {
      exchange.cleanUps.push(answer.follow(send));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      send(JSON.stringify({ type: "ERROR", object: statusOf(error) }));
    }
  }

  #later(action: () => void): void {
    this.clock.after(1 + Math.floor(this.clock.random() * this.latencyMs), action);
  }

  #watches(part: string): Exchange[] {
    return [...this.#open].filter(
      ({ seen }) => seen.isWatch && seen.status === 200 && seen.path.includes(part),
    );
  }
}

function replyTo(fault: Extract<Fault, object>): HttpReply {
  const retryAfter = new Headers(fault.headers).get("retry-after") ?? undefined;
  return { status: fault.status, body: bodyOf(fault), retryAfter, warnings: [] };
}

/** Reaches the server with no delay and no fault, so that a test need not run the clock to act on the cluster. */
export function directTransport(server: EmbeddedServer): Transport {
  return { server: ADDRESS, send: async (request) => server.answer(request), close: () => {} };
}
