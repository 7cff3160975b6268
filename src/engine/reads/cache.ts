import { hasStatus } from "../../kube/api-error.ts";
import type { ApiResource, Client, Selection } from "../../kube/client.ts";
import { isOlder, type KubeObject, type ObjectKey } from "../../kube/objects.ts";
import { idOf, type Stamp } from "../../kube/view.ts";
import type { Log } from "../../log/log.ts";
import type { Cancel, Clock } from "../../time/clock.ts";
import type { OpenSource } from "../define/source.ts";
import { Kinds } from "./kinds.ts";
import { SharedWatch } from "./shared-watch.ts";
import type { Edges, Reader } from "./tracking.ts";
import { Watched } from "./watched.ts";

/** How long a watch outlives its last reader. */
const LINGER_MS = 60_000;

/** What an actor knows of an object: its stamp, that it is absent, or that it is not among those with some labels. */
export type Sighting = Stamp | "absent" | "unselected" | undefined;

interface Open {
  watch: SharedWatch;
  sources: Map<symbol, Watched<unknown>>;
}

/** Every watch of the daemon. One starts at its first read, is shared by its sources, and stops once unread. */
export class Cache {
  readonly kinds: Kinds;
  readonly #open = new Map<string, Open>();
  readonly #lingering = new Map<Watched<unknown>, Cancel>();

  constructor(private readonly services: { client: Client; clock: Clock; log: Log }) {
    this.kinds = new Kinds(services, (resource) =>
      this.#watchesOf(resource).some(({ feed }) => !hasStatus(feed.error, 403, 404)),
    );
  }

  get watches(): SharedWatch[] {
    return [...this.#open.values()].map(({ watch }) => watch);
  }

  open<T>(source: OpenSource<T>, resource: ApiResource, namespace: string | undefined): Watched<T> {
    const { name, labels, metadataOnly = false } = source;
    const key = `${resource.apiVersion} ${resource.plural} ${namespace} ${name} ${JSON.stringify(labels)} ${metadataOnly}`;
    const open = this.#open.get(key) ?? this.#start(key, { resource, namespace, name, labels, metadataOnly });
    const existing = open.sources.get(source.id);
    if (existing && belongsTo(existing, source)) return existing;
    const watched: Watched<T> = new Watched(source, open.watch, () => this.#linger(key, open, source.id));
    open.sources.set(source.id, watched);
    open.watch.feed.add(watched.view);
    return watched;
  }

  opened<T>(source: OpenSource<T>): Watched<T>[] {
    return [...this.#open.values()].flatMap(({ sources }) => {
      const watched = sources.get(source.id);
      return watched && belongsTo(watched, source) ? [watched] : [];
    });
  }

  /** What a reader's own sources hold of an object. Of several versions, the oldest is the safe one to write on. */
  sighting(
    edges: Edges,
    { group, kind, namespace, name }: ObjectKey,
    wanted: "oldest" | "newest" = "oldest",
  ): Sighting {
    let found: Sighting;
    for (const { topic } of edges.cells) {
      if (!(topic instanceof Watched) || !topic.view.synced) continue;
      const { feed } = topic.watch;
      const { resource, labels } = feed.selection;
      const scope = resource.namespaced ? namespace : undefined;
      if (resource.kind !== kind || resource.group !== group || !feed.covers(scope, name)) continue;
      const entry: Stamp | undefined = topic.view.entries.get(idOf(scope, name));
      if (typeof found !== "object") found = entry ?? (labels ? (found ?? "unselected") : "absent");
      else if (entry && isOlder(entry.resourceVersion, found.resourceVersion) === (wanted === "oldest"))
        found = entry;
    }
    return found;
  }

  /** Everyone who reads an object, through any source. */
  readersOf({ group, kind, namespace, name }: ObjectKey): Set<Reader> {
    const open = [...this.#open.values()].filter(({ watch }) => {
      const { resource } = watch.feed.selection;
      return resource.group === group && resource.kind === kind;
    });
    const sources = open.flatMap((watch) => [...watch.sources.values()]);
    return new Set(sources.flatMap((watched) => watched.readersOf(idOf(namespace, name))));
  }

  /** Takes in what a reply says of an object. */
  accept(resource: ApiResource, object: KubeObject): void {
    for (const { feed } of this.#watchesOf(resource)) feed.accept(object);
  }

  forget(resource: ApiResource, { namespace, name, uid }: Stamp): void {
    for (const { feed } of this.#watchesOf(resource)) feed.forget(namespace, name, uid);
  }

  stop(): void {
    this.kinds.stop();
    for (const cancel of this.#lingering.values()) cancel();
    for (const watch of this.watches) watch.stop();
  }

  #watchesOf({ apiVersion, plural }: ApiResource): SharedWatch[] {
    return this.watches.filter(
      ({ feed: { selection } }) =>
        selection.resource.plural === plural && selection.resource.apiVersion === apiVersion,
    );
  }

  #start(key: string, selection: Selection): Open {
    const sources = new Map<symbol, Watched<unknown>>();
    const watch = new SharedWatch(this.services, selection, {
      failed: () => sources.forEach((watched) => watched.failed()),
      recovered: () => sources.forEach((watched) => watched.recovered()),
      kindMissing: () => this.kinds.refresh(),
    });
    this.#open.set(key, { watch, sources });
    return { watch, sources };
  }

  #linger(key: string, { watch, sources }: Open, id: symbol): void {
    const watched = sources.get(id);
    if (!watched) return;
    const close = (): void => {
      this.#lingering.delete(watched);
      if (watched.cells.size > 0) return;
      sources.delete(id);
      watch.feed.views.delete(watched.view);
      if (sources.size > 0) return;
      watch.stop();
      this.#open.delete(key);
    };
    this.#lingering.get(watched)?.();
    // A watch that is down is not worth keeping: it would only go on retrying.
    if (watch.feed.error) close();
    else this.#lingering.set(watched, this.services.clock.after(LINGER_MS, close));
  }
}

function belongsTo<T>(watched: { source: { id: symbol } }, source: OpenSource<T>): watched is Watched<T> {
  return watched.source.id === source.id;
}
