import { sameJson } from "../json/compare.ts";
import { messageOf } from "../json/narrow.ts";
import type { KubeObject } from "./objects.ts";

export const PAUSED_ANNOTATION = "watchkeeper.dev/paused";

const NONE: readonly string[] = [];

/** What to keep of each object, and under which keys to find it. */
export interface Projection<T> {
  select(object: KubeObject): T;
  index?(object: KubeObject, value: T): string[];
}

/** What is kept of every object, whatever is selected. */
export interface Stamp {
  namespace: string | undefined;
  name: string;
  uid: string;
  resourceVersion: string;
  createdAt: number;
  paused: boolean;
}

export type Entry<T> = Stamp & { keys: readonly string[] } & ({ value: T } | { problem: string });

/** `before` and `after` are the same uid, unless the object was replaced while we were not watching. */
export interface Change<T> {
  id: string;
  before: Entry<T> | undefined;
  after: Entry<T> | undefined;
  /** Found by a list, not told by an event. */
  listed: boolean;
  writers: string[] | undefined;
}

export function idOf(namespace: string | undefined, name: string): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The selected values of one watch, by name and by index key. */
export class View<T> {
  synced = false;
  readonly entries = new Map<string, Entry<T>>();
  readonly #index = new Map<string, { key: string; ids: Set<string> }>();

  constructor(
    readonly projection: Projection<T>,
    private readonly listener: { changed(change: Change<T>): void; synced(): void },
  ) {}

  indexed(key: string): Entry<T>[] {
    return [...(this.#index.get(key)?.ids ?? [])].flatMap((id) => this.entries.get(id) ?? []);
  }

  count(key: string): number {
    return this.#index.get(key)?.ids.size ?? 0;
  }

  project(object: KubeObject): Entry<T> {
    const { namespace, name, uid, resourceVersion, annotations, creationTimestamp = "" } = object.metadata;
    const paused = (annotations?.[PAUSED_ANNOTATION] ?? "false") !== "false";
    const createdAt = Date.parse(creationTimestamp);
    try {
      const value = this.projection.select(object);
      const keys = this.projection.index?.(object, value) ?? NONE;
      return { namespace, name, uid, resourceVersion, createdAt, paused, keys, value };
    } catch (error) {
      // One object fails alone, and stays findable: it must not read as absent.
      const keys = this.entries.get(idOf(namespace, name))?.keys ?? NONE;
      // A parser's error quotes its input.
      const problem =
        object.kind === "Secret" ? "its data is not as the controller expects" : messageOf(error);
      return { namespace, name, uid, resourceVersion, createdAt, paused, keys, problem };
    }
  }

  /** Stores or removes an entry, and tells the listener only if a reader could see a difference. */
  set(id: string, after: Entry<T> | undefined, origin?: KubeObject | "list"): void {
    const before = this.entries.get(id);
    if (!before && !after) return;
    const sameKeys = sameJson(before?.keys, after?.keys);
    if (before && after && sameKeys && sameToReaders(before, after)) {
      before.resourceVersion = after.resourceVersion;
      return;
    }
    const keys =
      sameKeys && before ? before.keys : this.#reindex(id, before?.keys ?? NONE, after?.keys ?? NONE);
    if (after) this.entries.set(id, Object.assign(after, { keys }));
    else this.entries.delete(id);
    if (!this.synced) return;
    const writers = before && typeof origin === "object" ? lastWriters(origin) : undefined;
    this.listener.changed({ id, before, after, listed: origin === "list", writers });
  }

  markSynced(): void {
    if (this.synced) return;
    this.synced = true;
    this.listener.synced();
  }

  /** Gives `after` in the index's own strings, so that a key which many objects have is held once. */
  #reindex(id: string, before: readonly string[], after: readonly string[]): readonly string[] {
    const kept = new Set(after);
    for (const key of before) {
      const ids = kept.has(key) ? undefined : this.#index.get(key)?.ids;
      if (ids?.delete(id) && ids.size === 0) this.#index.delete(key);
    }
    if (after.length === 0) return NONE;
    return after.map((key) => {
      const bucket = this.#index.get(key) ?? { key, ids: new Set() };
      this.#index.set(key, bucket);
      bucket.ids.add(id);
      return bucket.key;
    });
  }
}

export function sameToReaders<T>(a: Entry<T>, b: Entry<T>): boolean {
  if (a.uid !== b.uid || a.paused !== b.paused) return false;
  return "value" in a
    ? "value" in b && sameJson(a.value, b.value)
    : "problem" in b && a.problem === b.problem;
}

/** The field managers that wrote last. Their times are in whole seconds, so there may be several. */
function lastWriters({ metadata: { managedFields = [], deletionTimestamp = "" } }: KubeObject): string[] {
  // A deletion names no manager.
  const latest = managedFields.reduce(
    (last, { time = "" }) => (time > last ? time : last),
    deletionTimestamp,
  );
  return [...new Set(managedFields.filter(({ time }) => time === latest).map(({ manager = "" }) => manager))];
}
