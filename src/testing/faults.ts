// What the fault proxy and the embedded network have in common.

const LEASES = "/apis/coordination.k8s.io/";

export interface ProxiedRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  body: string;
  isWatch: boolean;
  /** A change to anything but a Lease. */
  isWrite: boolean;
  /** Set once there is a reply. */
  status?: number;
}

/** What happens to a request in place of its plain forwarding. */
export type Fault =
  /** The proxy answers. A `message` is sent as a `Status` object, a `body` as it is. */
  | { status: number; message?: string; body?: string; headers?: Record<string, string> }
  /** The connection is reset before the server sees the request. */
  | "reset"
  /** The server gets the request, and the client a reset. */
  | "loseReply";

/** A rule may also delay a request, by returning a promise. */
export type Rule = (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined>;

/** Records requests, and decides which of them meet a fault. */
export class Interceptor {
  readonly requests: ProxiedRequest[] = [];
  readonly #rules = new Set<Rule>();

  get writes(): ProxiedRequest[] {
    return this.requests.filter(({ isWrite }) => isWrite);
  }

  /** Applies a rule until the function that is returned is called. */
  intercept(rule: Rule): () => void {
    this.#rules.add(rule);
    return () => this.#rules.delete(rule);
  }

  protected record(
    method: string,
    { pathname: path, searchParams: query }: URL,
    body: string,
  ): ProxiedRequest {
    const isWrite = method !== "GET" && !path.startsWith(LEASES);
    const request = { method, path, query, body, isWatch: query.has("watch"), isWrite };
    this.requests.push(request);
    return request;
  }

  /** The first rule that gives a fault wins. */
  protected async faultFor(request: ProxiedRequest): Promise<Fault | undefined> {
    let fault: Fault | undefined;
    for (const rule of this.#rules) fault ??= await rule(request);
    return fault;
  }
}

/** The body of the answer that a fault gives in the server's place. */
export function bodyOf({ status, message = "injected fault", body }: Extract<Fault, object>): string {
  return body ?? JSON.stringify({ kind: "Status", status: "Failure", code: status, message });
}
