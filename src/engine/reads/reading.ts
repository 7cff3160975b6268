import { byteOrder } from "../../json/canonical.ts";
import type { ApiResource } from "../../kube/client.ts";
import type { KindRef } from "../../kube/discovery.ts";
import { isNamespace } from "../../kube/names.ts";
import { idOf, type Entry } from "../../kube/view.ts";
import { Unknown, type Reads } from "../define/cluster.ts";
import type { OpenSource, Source } from "../define/source.ts";
import type { Cache } from "./cache.ts";
import type { Edges } from "./tracking.ts";
import type { Watched } from "./watched.ts";

export interface ReadScope {
  cache: Cache;
  /** The managed namespaces, or `undefined` for all. */
  namespaces: string[] | undefined;
}

/** One pass of reads, each recorded as an edge. */
export class Reading implements Reads {
  /** The earliest time that was asked about and has not come. */
  deadline = Infinity;

  constructor(
    private readonly scope: ReadScope,
    protected readonly edges: Edges,
    readonly now: number,
  ) {}

  get<T>(source: Source<T>, at: { namespace?: string; name: string }): T | undefined {
    const found = this.entry(source, at);
    return found?.watched.valueIn(found.entry);
  }

  entry<T>(
    source: Source<T>,
    at: { namespace?: string; name: string },
  ): { watched: Watched<T>; entry: Entry<T> } | undefined {
    const resource = this.served(source.kind);
    const namespace = resource?.namespaced ? (at.namespace ?? source.namespace ?? "") : undefined;
    const watched = this.#watched(source, resource, namespace)[0];
    const entry = watched?.get(idOf(namespace, at.name), this.edges);
    return watched && entry && { watched, entry };
  }

  list<T>(source: Source<T>, { namespace, key }: { namespace?: string; key?: string } = {}): T[] {
    return this.#values(this.watched(source, namespace), key, namespace);
  }

  estimate(source: Source<unknown>, { namespace, key }: { namespace?: string; key: string }): number {
    return this.watched(source, namespace).reduce((sum, watched) => {
      watched.hold(this.edges);
      return sum + watched.view.count(key);
    }, 0);
  }

  search<T>(source: OpenSource<T>, key: string): T[] {
    const healthy = this.scope.cache
      .opened(source)
      .filter(({ view, watch }) => view.synced && !watch.feed.error);
    return this.#values(healthy, key, undefined);
  }

  served(kind: KindRef): ApiResource | undefined {
    return this.scope.cache.kinds.read(kind, this.edges);
  }

  attempt<T>(reads: () => T): T | Unknown {
    try {
      return reads();
    } catch (error) {
      if (error instanceof Unknown && error.failed) return error;
      throw error;
    }
  }

  passed(time: number): boolean {
    if (this.now >= time) return true;
    if (time < this.deadline) this.deadline = time;
    return false;
  }

  /** The watches behind a source. A daemon that is limited to namespaces watches each by itself. */
  watched<T>(source: Source<T>, namespace?: string): Watched<T>[] {
    return this.#watched(source, this.served(source.kind), namespace);
  }

  #watched<T>(source: Source<T>, resource: ApiResource | undefined, namespace?: string): Watched<T>[] {
    const { cache, namespaces } = this.scope;
    if (!resource) return [];
    if (!resource.namespaced) return [cache.open(source, resource, undefined)];
    if (namespace !== undefined && !isNamespace(namespace)) return [];
    if (source.namespace !== undefined) return [cache.open(source, resource, source.namespace)];
    if (!namespaces) return [cache.open(source, resource, undefined)];
    return (namespace === undefined ? namespaces : [namespace]).map((one) =>
      cache.open(source, resource, one),
    );
  }

  #values<T>(sources: Watched<T>[], key: string | undefined, namespace: string | undefined): T[] {
    // Every watch gets its edge before any read can throw, or those after it would never be closed.
    for (const watched of sources) watched.subscribe(key, this.edges);
    return sources.flatMap((watched) =>
      watched
        .list(key, this.edges)
        .filter((entry) => namespace === undefined || (entry.namespace ?? namespace) === namespace)
        .sort((a, b) => byteOrder(a.namespace ?? "", b.namespace ?? "") || byteOrder(a.name, b.name))
        .map((entry) => watched.valueIn(entry)),
    );
  }
}
