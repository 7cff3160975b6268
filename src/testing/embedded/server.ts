import { timestamp } from "../../engine/define/conditions.ts";
import { byteOrder } from "../../json/canonical.ts";
import { dig, fieldsAt, stringAt, type Fields } from "../../json/narrow.ts";
import { ApiError } from "../../kube/api-error.ts";
import { APPLY_PATCH, MERGE_PATCH } from "../../kube/client.ts";
import type { KubeObject, Manifest } from "../../kube/objects.ts";
import type { HttpReply, HttpRequest } from "../../kube/transport.ts";
import { idOf } from "../../kube/view.ts";
import type { Clock } from "../../time/clock.ts";
import { BUILT_IN_KINDS, CRD, discoveryOf, kindFrom, kindsOf, type Kind } from "./kinds.ts";
import { merged, type Writer } from "./ownership.ts";
import { NOT_MODELLED, notModelled } from "./refusal.ts";
import { Selection } from "./selection.ts";
import { Storage, tableOf } from "./storage.ts";
import { Writes } from "./writes.ts";

export const ADDRESS = "embedded://cluster";

const PATH =
  /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+)(?!\/status$))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;
const VERSION = { major: "1", minor: "34", gitVersion: "v1.34.0" };
/** A list comes whole, whatever its `limit`, as the API allows. */
const PARAMETERS = new Set(
  "labelSelector fieldSelector limit watch allowWatchBookmarks resourceVersion timeoutSeconds fieldManager force".split(
    " ",
  ),
);

interface Call {
  kind: Kind;
  namespace?: string;
  name?: string;
  body: Fields;
  query: URLSearchParams;
  writer: Writer;
}

/** An answer. A watch has `follow`, which sends each line until the function that it returns is called. */
export interface Answer extends HttpReply {
  follow?(send: (line: string) => void): () => void;
}

/** The API server of the embedded cluster. It answers at once: delays and faults are the network's. */
export class EmbeddedServer {
  readonly storage = new Storage();
  /** What it was asked for and does not model. */
  readonly refused = new Set<string>();
  readonly #writes: Writes;
  readonly #defined = new Map<string, Kind[]>();

  constructor(
    private readonly clock: Clock,
    { garbageCollector = false } = {},
  ) {
    this.#writes = new Writes(this.storage, clock, garbageCollector);
    this.storage.follow(this.storage.version, ({ after }) => {
      if (after?.kind === CRD.kind) this.#defined.set(after.metadata.name, kindsOf(after));
    });
    for (const name of ["default", "kube-system"])
      this.load({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  }

  get kinds(): Kind[] {
    return [...BUILT_IN_KINDS, ...[...this.#defined.values()].flat()];
  }

  /** Serves a kind that has no CRD here, as namespaced, schemaless and with a status subresource. */
  assume(apiVersion: string, kind: string): void {
    if (this.#kind(apiVersion, kind)) return;
    this.#defined.set(`${apiVersion} ${kind}`, [
      { ...kindFrom(apiVersion, kind, ["status", "counted"]), custom: true },
    ]);
  }

  /** Stores an object as it is, with its status, uid and generation. */
  load(object: Manifest): KubeObject {
    const kind = this.#kind(object.apiVersion, object.kind);
    if (!kind) throw notModelled(`${object.kind} of ${object.apiVersion}, unless its CRD is installed`);
    const namespace = kind.namespaced ? (object.metadata.namespace ?? "default") : undefined;
    const metadata = { ...object.metadata, namespace };
    return this.#writes.load(kind, { ...object, metadata }, this.#writer("manifest", "Update"));
  }

  answer(request: HttpRequest): Answer {
    try {
      return this.#route(request);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === NOT_MODELLED) this.refused.add(error.message);
      return reply(error.status, statusOf(error));
    }
  }

  #route({ method, path, headers, body = "{}" }: HttpRequest): Answer {
    const { pathname, searchParams: query } = new URL(path, ADDRESS);
    const stray = [...query.keys()].find((key) => !PARAMETERS.has(key));
    if (stray) throw notModelled(`the parameter ${stray}`);
    if (pathname === "/version") return reply(200, VERSION);
    if (pathname === "/api" || pathname === "/apis")
      return reply(
        200,
        discoveryOf(this.kinds.filter(({ group }) => (group === "") === (pathname === "/api"))),
      );

    const [found, group = "", version, namespace, plural, name, subresource] = PATH.exec(pathname) ?? [];
    if (!found) throw notModelled(`the path ${pathname}`);
    const kind = this.kinds.find((k) => k.group === group && k.version === version && k.plural === plural);
    if (subresource && subresource !== "status") throw notModelled(`the subresource ${subresource}`);
    if (!kind || (subresource && !kind.subresources.includes(subresource)))
      throw new ApiError(404, "the server could not find the requested resource");
    const type = headers["content-type"];
    const manager = query.get("fieldManager") ?? "watchkeeper";
    const writer = { ...this.#writer(manager, type === APPLY_PATCH ? "Apply" : "Update"), subresource };
    const call = {
      kind,
      namespace,
      name: name && decodeURIComponent(name),
      query,
      writer,
      body: fieldsAt(JSON.parse(body)) ?? {},
    };

    if (name) return this.#onObject(method, type, call);
    if (method === "POST") return reply(201, this.#writes.create(kind, namespace, call.body, writer));
    if (method !== "GET") throw notModelled(`${method} on a collection`);
    const selection = new Selection(
      kind,
      namespace,
      query,
      headers.accept?.includes("as=PartialObjectMetadata") === true,
    );
    return query.has("watch") ? this.#watch(call, selection) : this.#list(call, selection);
  }

  #onObject(method: string, type: string | undefined, call: Call): Answer {
    const { kind, namespace, name = "", body, query, writer } = call;
    const stored = this.storage.get(kind, namespace, name);
    if (type === APPLY_PATCH && dig(body, "metadata", "managedFields"))
      throw new ApiError(400, "metadata.managedFields must be nil");
    if (!stored && type === APPLY_PATCH && !writer.subresource) {
      if (stringAt(body, "metadata", "uid"))
        throw new ApiError(409, "uid mismatch: no existing object was found");
      return reply(201, this.#writes.create(kind, namespace, body, writer));
    }
    if (!stored) throw new ApiError(404, `${kind.plural} "${name}" not found`);
    if (method === "GET") return reply(200, { ...stored.object, apiVersion: kind.apiVersion });
    if (method === "DELETE")
      return reply(200, this.#writes.delete(stored, body) ?? { kind: "Status", status: "Success" });
    if (type === APPLY_PATCH)
      return reply(200, this.#writes.apply(kind, stored, body, writer, query.get("force") === "true"));
    if (type === MERGE_PATCH)
      return reply(200, this.#writes.update(kind, stored, merged(stored.object, body), writer));
    throw notModelled(`${method} of ${type}`);
  }

  #list({ kind }: Call, selection: Selection): Answer {
    const id = ({ metadata }: KubeObject): string => idOf(metadata.namespace, metadata.name);
    const items = this.storage
      .list(kind)
      .flatMap(({ object }) => (selection.covers(object) ? [selection.shown(object)] : []))
      .sort((a, b) => byteOrder(id(a), id(b)));
    return reply(200, {
      kind: `${kind.kind}List`,
      metadata: { resourceVersion: String(this.storage.version) },
      items,
    });
  }

  #watch({ kind, query }: Call, selection: Selection): Answer {
    const since = Number(query.get("resourceVersion"));
    if (!since) throw notModelled("a watch that does not start from a list's version");
    const follow: Answer["follow"] = (send) =>
      this.storage.follow(since, (change) => {
        const event = change.table === tableOf(kind) && selection.eventFor(change);
        if (event) send(JSON.stringify(event));
      });
    return { status: 200, body: "", warnings: [], follow };
  }

  #kind(apiVersion: string, kind: string): Kind | undefined {
    return this.kinds.find((served) => served.apiVersion === apiVersion && served.kind === kind);
  }

  #writer(manager: string, operation: Writer["operation"]): Writer {
    return { manager, operation, time: timestamp(this.clock.now()) };
  }
}

export function statusOf({ status, message }: { status: number; message: string }): Fields {
  return { kind: "Status", status: "Failure", code: status, message };
}

function reply(status: number, body: unknown): Answer {
  return { status, body: JSON.stringify(body), warnings: [] };
}
