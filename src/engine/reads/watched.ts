import { changedPaths } from "../../json/compare.ts";
import { describe, type ObjectKey } from "../../kube/objects.ts";
import { sameToReaders, View, type Change, type Entry, type Stamp } from "../../kube/view.ts";
import type { Trigger } from "../../store/records.ts";
import { Unknown } from "../define/cluster.ts";
import type { OpenSource } from "../define/source.ts";
import type { SharedWatch } from "./shared-watch.ts";
import { Topic, type Dependency, type Edges, type Reader } from "./tracking.ts";

// The keys of this topic. An object's id and an index key follow their prefix.
const OBJECT = "o";
const INDEXED = "i";
const ALL = "*";
const HEALTH = "h";
const OPEN = "w";

/** One source on one watch, as a tracked read. */
export class Watched<T> extends Topic {
  readonly view: View<T>;
  /** Told of every change, for what must not list the whole view each time. */
  readonly followers = new Set<{ changed(watched: Watched<T>, change: Change<T>): void }>();
  /** Each source has its own, since one that joins a running watch loads by itself. */
  readonly #loading: Unknown;

  constructor(
    readonly source: OpenSource<T>,
    readonly watch: SharedWatch,
    private readonly onUnread: () => void,
  ) {
    super();
    this.#loading = new Unknown(`Waiting for the watch on ${watch.label}.`, false);
    this.view = new View(source, {
      changed: (change) => this.#changed(change),
      synced: () => this.recovered(),
    });
  }

  /** The last complete view outlives a broken watch, but cannot vouch that an object is absent. */
  get(id: string, edges: Edges): Entry<T> | undefined {
    edges.add(this, OBJECT + id);
    const entry = this.view.entries.get(id);
    this.#require(this.view.synced && (entry !== undefined || !this.watch.feed.error), edges);
    return entry;
  }

  subscribe(key: string | undefined, edges: Edges): void {
    edges.add(this, key === undefined ? ALL : INDEXED + key);
  }

  list(key: string | undefined, edges: Edges): Entry<T>[] {
    const entries = key === undefined ? [...this.view.entries.values()] : this.view.indexed(key);
    const { failure, feed } = this.watch;
    this.#require(this.view.synced && (entries.length > 0 ? !failure : !feed.error), edges);
    return entries;
  }

  /** Keeps the watch open without reading any object. */
  hold(edges: Edges): void {
    edges.add(this, OPEN);
    this.#require(this.view.synced, edges);
  }

  valueIn(entry: Entry<T>): T {
    if ("value" in entry) return entry.value;
    throw new Unknown(`Cannot read ${describe(this.keyOf(entry))}: ${entry.problem}`, true);
  }

  keyOf({ namespace, name }: Pick<Stamp, "namespace" | "name">): ObjectKey {
    const { group, kind } = this.watch.feed.selection.resource;
    return { group, kind, namespace, name };
  }

  failed(): void {
    for (const key of this.cells.keys()) this.wake(key, { cause: `the watch on ${this.watch.label} failed` });
  }

  recovered(): void {
    this.wake(HEALTH, { cause: `the watch on ${this.watch.label} synced` });
  }

  describe(key: string): Dependency {
    if (key.startsWith(INDEXED)) return { label: `${this.watch.label} under ${key.slice(1)}` };
    if (!key.startsWith(OBJECT))
      return { label: `${key === ALL ? "every" : "the watch on"} ${this.watch.label}` };
    const [name = "", namespace] = key.slice(1).split("/").reverse();
    const object = this.keyOf({ namespace, name });
    return { label: describe(object), object };
  }

  /** Those that a change to an object would wake. */
  readersOf(id: string): Reader[] {
    const entry = this.view.entries.get(id);
    const lists = entry ? [ALL, ...entry.keys.map((key) => INDEXED + key)] : [];
    return [OBJECT + id, ...lists].flatMap((key) => [...(this.cells.get(key)?.readers ?? [])]);
  }

  override released(): void {
    if (this.cells.size === 0) this.onUnread();
  }

  #require(known: boolean, edges: Edges): void {
    if (known) return;
    edges.add(this, HEALTH);
    throw this.watch.failure ?? this.#loading;
  }

  #changed(change: Change<T>): void {
    const { id, before, after, listed } = change;
    const [left, joined] = [new Set(before?.keys), new Set(after?.keys)];
    const indexOnly = before && after && sameToReaders(before, after);
    const indexKeys = [...new Set([...left, ...joined])].filter(
      (key) => !indexOnly || left.has(key) !== joined.has(key),
    );
    let trigger: Trigger | undefined;
    for (const key of [...(indexOnly ? [] : [OBJECT + id, ALL]), ...indexKeys.map((key) => INDEXED + key)]) {
      if (this.cells.has(key)) this.wake(key, (trigger ??= this.triggerOf(change)), !listed);
    }
    for (const follower of this.followers) follower.changed(this, change);
  }

  triggerOf({ before, after, writers }: Change<T>): Trigger {
    const entry = after ?? before;
    const object = entry && this.keyOf(entry);
    if (!before || !after) return { cause: after ? "created" : "deleted", object };
    if (before.paused !== after.paused)
      return { cause: after.paused ? "paused" : "resumed", object, writers };
    const fields =
      "value" in before && "value" in after ? changedPaths(before.value, after.value).slice(0, 8) : [];
    return { cause: "changed", object, fields, writers };
  }
}
