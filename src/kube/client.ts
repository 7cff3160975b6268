import { quickJson } from "../json/canonical.ts";
import { listAt, messageOf, stringAt } from "../json/narrow.ts";
import { ApiError, hasStatus } from "./api-error.ts";
import { isKubeObject, type KubeObject } from "./objects.ts";
import type { HttpRequest, Transport } from "./transport.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 500;
const SHORT_PAGE_BYTES = 2 ** 20;
/** Nothing is known yet of how large the objects are. */
const FIRST_SHORT_PAGE = 50;

export const MERGE_PATCH = "application/merge-patch+json";
export const APPLY_PATCH = "application/apply-patch+yaml";

/** One kind at one version, as discovery describes it. */
export interface ApiResource {
  group: string;
  version: string;
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  subresources: string[];
  shortNames: string[];
}

export interface ApiRequest extends Partial<Pick<HttpRequest, "timeoutMs" | "signal" | "stream">> {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
}

export interface ApiReply {
  status: number;
  body: unknown;
  warnings: string[];
  /** Of the body, in characters. */
  length: number;
}

/** Which objects of a kind to list or watch. */
export interface Selection {
  resource: ApiResource;
  namespace?: string;
  name?: string;
  labels?: Record<string, string>;
  metadataOnly?: boolean;
}

export interface Page {
  items: KubeObject[];
  resourceVersion: string;
  next: string | undefined;
}

/** The Kubernetes API as plain JSON. Every call is one attempt, and every failure an {@link ApiError}. */
export class Client {
  constructor(readonly transport: Transport) {}

  async request(method: HttpRequest["method"], path: string, request: ApiRequest = {}): Promise<ApiReply> {
    const { query = {}, body, contentType = "application/json", accept = "application/json" } = request;
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      value === undefined ? [] : [`${key}=${encodeURIComponent(value)}`],
    );
    try {
      const reply = await this.transport.send({
        method,
        path: pairs.length > 0 ? `${path}?${pairs.join("&")}` : path,
        headers: body === undefined ? { accept } : { accept, "content-type": contentType },
        body: body === undefined ? undefined : quickJson(body),
        timeoutMs: request.timeoutMs ?? REQUEST_TIMEOUT_MS,
        signal: request.signal,
        stream: request.stream,
      });
      if (reply.status >= 300) throw ApiError.fromReply(reply);
      const parsed: unknown = request.stream || !reply.body ? undefined : JSON.parse(reply.body);
      return { status: reply.status, body: parsed, warnings: reply.warnings, length: reply.body.length };
    } catch (error) {
      if (error instanceof ApiError) throw error;
      // A JSON error quotes the text, which may be a Secret.
      const cause = error instanceof SyntaxError ? "the reply is not JSON" : messageOf(error);
      throw new ApiError(0, `no answer from ${this.transport.server}: ${cause || stringAt(error, "code")}`);
    }
  }

  /**
   * The live object, or `undefined` on 404. If it is `expected`, only the server's word about the object will do: a
   * 404 in plain text is about the path, and may come from a proxy.
   */
  async get(
    resource: ApiResource,
    namespace: string | undefined,
    name: string,
    { expected = false, ...request }: ApiRequest & { expected?: boolean } = {},
  ): Promise<KubeObject | undefined> {
    try {
      const { body } = await this.request("GET", pathOf(resource, namespace, name), request);
      if (isKubeObject(body)) return body;
      throw new ApiError(0, `the reply is not a ${resource.kind}`);
    } catch (error) {
      if (hasStatus(error, 404) && (!expected || stringAt(error.body, "kind") === "Status")) return undefined;
      throw error;
    }
  }

  /**
   * A consistent list, page by page. If a later page is 410, the caller starts over. A page is held several times
   * over while it is parsed, so a caller that keeps little of it asks for `short` ones.
   */
  async *pages(selection: Selection, signal?: AbortSignal, { short = false } = {}): AsyncGenerator<Page> {
    let limit = short ? FIRST_SHORT_PAGE : PAGE_SIZE;
    let next: string | undefined;
    do {
      const { body, length } = await this.request("GET", pathOf(selection.resource, selection.namespace), {
        query: { ...selectorsOf(selection), limit, continue: next },
        accept: selection.metadataOnly ? metadataOnly("PartialObjectMetadataList") : undefined,
        signal,
      });
      const resourceVersion = stringAt(body, "metadata", "resourceVersion");
      if (resourceVersion === undefined) throw new ApiError(0, "the reply is not a list");
      next = stringAt(body, "metadata", "continue") || undefined;
      const items = listAt(body, "items").filter(isKubeObject);
      if (short && items.length > 0)
        limit = Math.min(Math.ceil((SHORT_PAGE_BYTES * items.length) / length), PAGE_SIZE);
      yield { items: items.map((item) => withKind(item, selection.resource)), resourceVersion, next };
    } while (next);
  }
}

export function pathOf(resource: ApiResource, namespace?: string, name?: string): string {
  const root = resource.group ? `/apis/${resource.apiVersion}` : `/api/${resource.version}`;
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace)}` : "";
  return `${root}${scope}/${resource.plural}${name === undefined ? "" : `/${segment(name)}`}`;
}

/** Names come from users' specs. An empty one would address the collection, and `..` its parent. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new ApiError(400, `"${name}" is not a valid name`);
  return encodeURIComponent(name);
}

export function selectorsOf({ name, labels }: Selection): ApiRequest["query"] {
  return {
    fieldSelector: name === undefined ? undefined : `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`,
    labelSelector:
      labels &&
      Object.entries(labels)
        .map(([key, value]) => `${key}=${value}`)
        .join(),
  };
}

export function metadataOnly(kind: "PartialObjectMetadata" | "PartialObjectMetadataList"): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
}

/** Listed items of built-in kinds lack these two fields, and metadata-only objects have others. */
export function withKind(object: KubeObject, { apiVersion, kind }: ApiResource): KubeObject {
  return Object.assign(object, { apiVersion, kind });
}
