import { fieldsAt, messageOf } from "../../json/narrow.ts";
import { ApiError, hasStatus } from "../../kube/api-error.ts";
import {
  APPLY_PATCH,
  MERGE_PATCH,
  pathOf,
  type ApiReply,
  type ApiResource,
  type Client,
} from "../../kube/client.ts";
import { isKubeObject, type KubeObject, type Ref } from "../../kube/objects.ts";
import type { Clock } from "../../time/clock.ts";
import type { Effect, Result } from "../define/effects.ts";
import type { Cache, Sighting } from "../reads/cache.ts";

const FIELD_MANAGER = "watchkeeper";
const EXTERNAL_TIMEOUT_MS = 30_000;

type Targeted = Extract<Effect, { target: Ref }>;

/** Makes one attempt at an effect and caches the reply. It never throws, and never retries. */
export class Executor {
  constructor(
    private readonly client: Client,
    private readonly cache: Cache,
    private readonly clock: Clock,
  ) {}

  /** `seen` is the version of the target on which the effect was decided. */
  async perform(effect: Effect, seen: Sighting, timeoutMs?: number): Promise<Result> {
    try {
      if (!effect.target)
        return { result: "done", status: 200, changed: false, value: await this.#value(effect) };
      const resource = await this.cache.kinds.resolve(effect.target);
      return await this.#onObject(effect, resource, seen, timeoutMs);
    } catch (error) {
      const {
        status = 0,
        retryAfterMs = 0,
        namespaceClosed = false,
      } = error instanceof ApiError ? error : {};
      // The server quotes a patch that it rejects.
      const message =
        concernsSecret(effect) && status !== 403 ? `HTTP ${status} for a Secret` : messageOf(error);
      const refused = status >= 400 && status < 500 && ![404, 409, 429].includes(status);
      return { result: "failed", status, message, refused, retryAfterMs, namespaceClosed };
    }
  }

  async #value(effect: Exclude<Effect, Targeted>): Promise<unknown> {
    if (effect.type === "get") return (await this.client.request("GET", effect.path)).body;
    if (effect.type === "external") return this.#withTimeout((signal) => effect.run(signal));
    const { kind, namespace, metadataOnly } = effect;
    const selection = { resource: await this.cache.kinds.resolve(kind), namespace, metadataOnly };
    const objects: KubeObject[] = [];
    for await (const { items } of this.client.pages(selection)) objects.push(...items);
    return objects;
  }

  async #withTimeout(run: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
    const controller = new AbortController();
    const cancel = this.clock.after(EXTERNAL_TIMEOUT_MS, () => controller.abort());
    const timeout = new Promise((_, reject) => {
      controller.signal.addEventListener("abort", () =>
        reject(new Error(`no result in ${EXTERNAL_TIMEOUT_MS / 1000} s`)),
      );
    });
    try {
      return await Promise.race([run(controller.signal), timeout]);
    } finally {
      cancel();
    }
  }

  async #onObject(
    effect: Targeted,
    resource: ApiResource,
    seen: Sighting,
    timeoutMs?: number,
  ): Promise<Result> {
    if (effect.type === "read") {
      const object = await this.#reread(resource, effect.target, seen);
      return object
        ? { result: "done", status: 200, object, changed: false }
        : { result: "gone", status: 404 };
    }
    try {
      // The cache updates a stamp in place.
      const before = typeof seen === "object" ? seen.resourceVersion : undefined;
      const { status, body } = await this.#write(effect, resource, seen, timeoutMs);
      const object = isKubeObject(body) ? body : undefined;
      if (typeof seen === "object" && (!object || isFinalized(object))) this.cache.forget(resource, seen);
      else if (object) this.cache.accept(resource, object);
      const changed = before === undefined || object?.metadata.resourceVersion !== before;
      return { result: "done", status, object, changed };
    } catch (error) {
      // These say that our view was stale, or leave open whether the write landed.
      if (!hasStatus(error, 0, 404, 409, 504)) throw error;
      const object = await this.#reread(resource, effect.target, seen, timeoutMs).catch(() =>
        Promise.reject(error),
      );
      const { status } = error;
      if (status === 409) return { result: "conflict", status, message: error.message, object };
      if (status === 404 && !object && (effect.type === "patch" || effect.type === "delete"))
        return { result: "gone", status };
      throw error;
    }
  }

  async #reread(
    resource: ApiResource,
    { namespace, name }: Ref,
    seen: Sighting,
    timeoutMs?: number,
  ): Promise<KubeObject | undefined> {
    const object = await this.client.get(resource, namespace, name, {
      timeoutMs,
      expected: typeof seen === "object",
    });
    if (object) this.cache.accept(resource, object);
    else if (typeof seen === "object") this.cache.forget(resource, seen);
    return object;
  }

  #write(
    effect: Exclude<Targeted, { type: "read" }>,
    resource: ApiResource,
    seen: Sighting,
    timeoutMs?: number,
  ): Promise<ApiReply> {
    const { namespace, name } = effect.target;
    if (resource.namespaced && !namespace)
      throw new ApiError(400, `${resource.kind} ${name} needs a namespace`);
    const { uid, resourceVersion } = typeof seen === "object" ? seen : {};
    const path = pathOf(resource, namespace, name);
    const query = { fieldManager: managerOf(effect) };
    const guarded = (body: object, guard: object): object =>
      Object.assign({}, body, { metadata: Object.assign({}, fieldsAt(body, "metadata"), guard) });
    if (effect.type === "create") {
      return this.client.request("POST", pathOf(resource, namespace), {
        query,
        body: effect.body,
        timeoutMs,
      });
    }
    if (effect.type === "delete") {
      const body = { propagationPolicy: effect.propagation, preconditions: { uid, resourceVersion } };
      return this.client.request("DELETE", path, { body, timeoutMs });
    }
    if (effect.type === "patch") {
      const body = guarded(effect.body, resourceVersion ? { resourceVersion } : {});
      const to = effect.subresource ? `${path}/${effect.subresource}` : path;
      return this.client.request("PATCH", to, { query, body, contentType: MERGE_PATCH, timeoutMs });
    }
    // Apply creates an absent object whatever version it names, so a version that none has means "only create".
    const body = guarded(
      effect.body,
      seen === "absent" ? { resourceVersion: "1" } : { uid, resourceVersion },
    );
    return this.client.request("PATCH", path, {
      query: { force: true, ...query },
      body,
      contentType: APPLY_PATCH,
      timeoutMs,
    });
  }
}

export function managerOf(effect: Effect): string {
  return ("manager" in effect && effect.manager) || FIELD_MANAGER;
}

export function concernsSecret({ target }: Effect): boolean {
  return target?.kind === "Secret" && target.apiVersion === "v1";
}

/** The reply to removing the last finalizer still shows the object, which is gone. */
function isFinalized({ kind, metadata }: KubeObject): boolean {
  const released = metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;
  return released && !metadata.deletionGracePeriodSeconds && kind !== "Namespace";
}
