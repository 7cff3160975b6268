import { ApiError } from "../../kube/api-error.ts";
import type { KubeObject } from "../../kube/objects.ts";
import { idOf } from "../../kube/view.ts";
import type { Kind } from "./kinds.ts";
import type { Owner } from "./ownership.ts";

/** Changes that are kept for a watch to catch up on. */
const CHANGES_KEPT = 20_000;

export interface Stored {
  kind: Kind;
  object: KubeObject;
  owners: Owner[];
}

export interface Change {
  table: string;
  version: number;
  before?: KubeObject;
  after?: KubeObject;
}

/** The versions of a kind share their objects. */
export function tableOf({ group, plural }: Kind): string {
  return `${plural}.${group}`;
}

/** Plays etcd: the objects, one version counter, and the recent changes. Stored objects are never altered. */
export class Storage {
  version = 100;
  readonly #tables = new Map<string, Map<string, Stored>>();
  readonly #listeners = new Set<(change: Change) => void>();
  readonly #changes: Change[] = [];

  get(kind: Kind, namespace: string | undefined, name: string): Stored | undefined {
    return this.#tables.get(tableOf(kind))?.get(idOf(namespace, name));
  }

  /** The objects of one kind, or of all. */
  list(kind?: Kind): Stored[] {
    const tables = kind ? [this.#tables.get(tableOf(kind))] : [...this.#tables.values()];
    return tables.flatMap((table) => [...(table?.values() ?? [])]);
  }

  put({ kind, object, owners }: Stored): KubeObject {
    const { namespace, name } = object.metadata;
    const before = this.get(kind, namespace, name)?.object;
    const managedFields = owners.map(({ manager, operation, subresource, time }) => ({
      manager,
      operation,
      subresource,
      time,
    }));
    const after = {
      ...object,
      metadata: { ...object.metadata, resourceVersion: String(++this.version), managedFields },
    };
    const table = this.#tables.get(tableOf(kind)) ?? new Map<string, Stored>();
    this.#tables.set(tableOf(kind), table.set(idOf(namespace, name), { kind, object: after, owners }));
    this.#announce({ table: tableOf(kind), version: this.version, before, after });
    return after;
  }

  remove({ kind, object }: Stored): void {
    this.#tables.get(tableOf(kind))?.delete(idOf(object.metadata.namespace, object.metadata.name));
    this.#announce({ table: tableOf(kind), version: ++this.version, before: object });
  }

  /** Tells of every change after a version, until the function that is returned is called. */
  follow(since: number, listener: (change: Change) => void): () => void {
    const missed = this.version - since;
    if (missed > this.#changes.length) throw new ApiError(410, `too old resource version: ${since}`);
    if (missed > 0) this.#changes.slice(-missed).forEach(listener);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Forgets past changes, so that a watch that has to catch up gets a 410. */
  compact(): void {
    this.#changes.length = 0;
  }

  #announce(change: Change): void {
    if (this.#changes.push(change) > 2 * CHANGES_KEPT) this.#changes.splice(0, CHANGES_KEPT);
    for (const listener of this.#listeners) listener(change);
  }
}
