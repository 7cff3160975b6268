import type { Clock } from "../time/clock.ts";
import type { ApiError } from "./api-error.ts";
import type { Client, Selection } from "./client.ts";
import { isOlder, type KubeObject } from "./objects.ts";
import { idOf, type Entry, type View } from "./view.ts";
import { listAndWatch, type WatchHandler } from "./watch.ts";

/** An object that a reply showed to be gone, while the watch may still hold older events about it. */
interface Tombstone {
  uid: string;
  /** Set if the object only left the selection: later versions may bring it back. */
  through?: string;
}

/**
 * One shared watch and the views that it fills. Replies to our own requests are fed in too, so that a writer
 * sees its write at once; versions are compared so that neither source takes the other back in time.
 */
export class Feed {
  readonly views = new Set<View<unknown>>();
  /** Why the watch is down, until it is open again. */
  error: ApiError | undefined;
  #running: AbortController | undefined;
  #version = "";
  readonly #tombstones = new Map<string, Tombstone>();

  constructor(
    private readonly client: Client,
    private readonly clock: Clock,
    readonly selection: Selection,
    private readonly onHealth: () => void,
  ) {}

  /** Whole objects are not kept, so a new view needs a new list. Views added in one turn share it. */
  add(view: View<unknown>): void {
    this.views.add(view);
    this.stop();
    const { signal } = (this.#running = new AbortController());
    this.clock.defer(
      () => void listAndWatch(this.client, this.clock, this.selection, this.#handler(), signal),
    );
  }

  stop(): void {
    this.#running?.abort();
  }

  /** Takes an object from a reply. */
  accept(object: KubeObject): void {
    const { apiVersion, kind, metadata } = object;
    if (!this.covers(metadata.namespace, metadata.name)) return;
    // The watch has passed this version, and perhaps the object's deletion after it.
    if (!isOlder(this.#version, metadata.resourceVersion)) return;
    const { labels = {}, metadataOnly } = this.selection;
    if (Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value)) {
      this.#store(metadataOnly ? { apiVersion, kind, metadata } : object);
    } else {
      this.forget(metadata.namespace, metadata.name, metadata.uid, metadata.resourceVersion);
    }
  }

  /** Takes word from a reply that the object with this uid is gone. */
  forget(namespace: string | undefined, name: string, uid: string, through?: string): void {
    const id = idOf(namespace, name);
    for (const view of this.views) {
      if (view.entries.get(id)?.uid !== uid) continue;
      this.#tombstones.set(id, { uid, through });
      view.set(id, undefined);
    }
  }

  covers(namespace: string | undefined, name: string): boolean {
    return (this.selection.namespace ?? namespace) === namespace && (this.selection.name ?? name) === name;
  }

  #buried(id: string, uid: string, version: string): boolean {
    const tombstone = this.#tombstones.get(id);
    return (
      tombstone?.uid === uid && (tombstone.through === undefined || !isOlder(tombstone.through, version))
    );
  }

  #store(object: KubeObject): void {
    const { namespace, name, uid, resourceVersion } = object.metadata;
    const id = idOf(namespace, name);
    if (this.#buried(id, uid, resourceVersion)) return;
    for (const view of this.views) {
      if (isOlder(view.entries.get(id)?.resourceVersion ?? "", resourceVersion))
        view.set(id, view.project(object), object);
    }
  }

  #remove({ metadata: { namespace, name, uid, resourceVersion } }: KubeObject): void {
    const id = idOf(namespace, name);
    if (this.#tombstones.get(id)?.uid === uid) this.#tombstones.delete(id);
    for (const view of this.views) {
      if (!isOlder(resourceVersion, view.entries.get(id)?.resourceVersion ?? "")) view.set(id, undefined);
    }
  }

  #replace(listed: Map<View<unknown>, Map<string, Entry<unknown>>>, version: string): void {
    // Versions go back only when etcd is restored from a backup, and then nothing that we hold is newer.
    const rewound = isOlder(version, this.#version);
    if (rewound) this.#tombstones.clear();
    this.#version = version;
    const stillListed = new Set<string>();
    for (const [view, entries] of listed) {
      for (const id of new Set([...view.entries.keys(), ...entries.keys()])) {
        const entry = entries.get(id);
        if (entry && this.#buried(id, entry.uid, entry.resourceVersion)) stillListed.add(id);
        else if (rewound || !isOlder(version, view.entries.get(id)?.resourceVersion ?? ""))
          view.set(id, entry, "list");
      }
    }
    for (const id of this.#tombstones.keys()) if (!stillListed.has(id)) this.#tombstones.delete(id);
    for (const view of listed.keys()) view.markSynced();
  }

  #setError(error: ApiError | undefined): void {
    if (!error && !this.error) return;
    this.error = error;
    this.onHealth();
  }

  #handler(): WatchHandler {
    return {
      list: () => {
        const listed = new Map([...this.views].map((view) => [view, new Map<string, Entry<unknown>>()]));
        return {
          add: (object) => {
            const id = idOf(object.metadata.namespace, object.metadata.name);
            for (const [view, entries] of listed) entries.set(id, view.project(object));
          },
          end: (version) => this.#replace(listed, version),
        };
      },
      event: (object, deleted) => {
        this.#version = object.metadata.resourceVersion;
        if (deleted) this.#remove(object);
        else this.#store(object);
      },
      opened: () => this.#setError(undefined),
      failed: (error) => this.#setError(error),
    };
  }
}
