import { dig, messageOf, stringAt } from "../json/narrow.ts";
import { backoff } from "../time/backoff.ts";
import { sleep, type Clock } from "../time/clock.ts";
import { ApiError } from "./api-error.ts";
import { metadataOnly, pathOf, selectorsOf, withKind, type Client, type Selection } from "./client.ts";
import { isKubeObject, type KubeObject } from "./objects.ts";

const SHORTEST_WATCH_S = 300;
const DEADLINE_MARGIN_MS = 15_000;
/** A stream that ends sooner than this counts as a failure, so that reopening it cannot spin. */
const HEALTHY_WATCH_MS = 1000;

export interface WatchHandler {
  /** A list begins. It counts only once `end` is called: an abandoned one says nothing of what is absent. */
  list(): { add(object: KubeObject): void; end(resourceVersion: string): void };
  event(object: KubeObject, deleted: boolean): void;
  /** The stream is open, so events flow. */
  opened(): void;
  failed(error: ApiError): void;
}

/**
 * Lists, then watches, until `signal` aborts. Every failure is reported and retried with backoff, and every
 * change reaches the handler, as an event or in a new list. Given a `version`, it starts there with no list.
 */
export async function listAndWatch(
  client: Client,
  clock: Clock,
  selection: Selection,
  handler: WatchHandler,
  signal: AbortSignal,
  version?: string,
): Promise<void> {
  let failures = 0;

  async function list(): Promise<void> {
    const listing = handler.list();
    for await (const page of client.pages(selection, signal, { short: true })) {
      signal.throwIfAborted();
      for (const item of page.items) listing.add(item);
      if (!page.next) listing.end((version = page.resourceVersion));
    }
  }

  function line(text: string): void {
    signal.throwIfAborted();
    const event: unknown = JSON.parse(text);
    const [type, object] = [dig(event, "type"), dig(event, "object")];
    if (type === "ERROR") throw ApiError.fromStatus(object);
    version = stringAt(object, "metadata", "resourceVersion") ?? version;
    if (type !== "BOOKMARK" && isKubeObject(object)) {
      handler.event(withKind(object, selection.resource), type === "DELETED");
    }
  }

  async function watch(): Promise<void> {
    const timeoutSeconds = Math.floor(SHORTEST_WATCH_S * (1 + clock.random()));
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion: version, timeoutSeconds };
    let openedAt = Infinity;
    function opened(): void {
      openedAt = clock.monotonic();
      handler.opened();
    }
    try {
      await client.request("GET", pathOf(selection.resource, selection.namespace), {
        query: { ...selectorsOf(selection), ...query },
        accept: selection.metadataOnly ? metadataOnly("PartialObjectMetadata") : undefined,
        timeoutMs: timeoutSeconds * 1000 + DEADLINE_MARGIN_MS,
        stream: { opened, line },
        signal,
      });
    } finally {
      if (clock.monotonic() - openedAt >= HEALTHY_WATCH_MS) failures = -1;
    }
  }

  while (!signal.aborted) {
    let retryAfterMs = 0;
    try {
      if (version === undefined) await list();
      await watch();
    } catch (thrown) {
      if (signal.aborted) return;
      const error = thrown instanceof ApiError ? thrown : new ApiError(0, messageOf(thrown));
      // 410: our version is too old. 504: it is from the future. 404: the kind went, and its objects with it.
      if ([404, 410, 504].includes(error.status)) version = undefined;
      if (error.status !== 410) handler.failed(error);
      retryAfterMs = error.retryAfterMs;
    }
    const pause = ++failures === 0 ? 0 : backoff(failures, clock.random());
    await sleep(clock, Math.max(pause, retryAfterMs), signal);
  }
}
