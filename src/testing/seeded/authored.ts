import { mergePatch } from "../../json/compare.ts";
import { isKubeObject, type KubeObject } from "../../kube/objects.ts";
import type { EmbeddedCluster } from "../embedded/cluster.ts";
import { merged } from "../embedded/ownership.ts";
import type { Change } from "../embedded/storage.ts";

/** The objects as the user's own edits would have left them, had no daemon ever run. Uids are the same. */
export class Authored {
  readonly #objects = new Map<string, KubeObject>();
  readonly #gone = new Set<string>();
  #editing = false;

  constructor({ server: { storage } }: EmbeddedCluster) {
    storage.follow(storage.version, (change) => this.#note(change));
  }

  get objects(): KubeObject[] {
    return [...this.#objects.values()].map((object) => this.#collected(object));
  }

  /** Daemons do not move during an edit, so every change is the user's. */
  async during(edit: () => unknown): Promise<void> {
    this.#editing = true;
    try {
      await edit();
    } finally {
      this.#editing = false;
    }
  }

  #note({ before, after }: Change): void {
    if (before && !after) this.#gone.add(before.metadata.uid);
    // What the garbage collector took is gone for a fresh start too.
    if (before && !after && (this.#editing || before.metadata.ownerReferences))
      this.#objects.delete(before.metadata.uid);
    if (!after || !this.#editing) return;
    const { uid } = after.metadata;
    const edit = before && mergePatch(this.#collected(before), this.#collected(after));
    const object = before ? merged(this.#objects.get(uid) ?? {}, edit ?? {}) : after;
    if (!isKubeObject(object)) return;
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    if (deletionTimestamp && finalizers.length === 0) this.#objects.delete(uid);
    else this.#objects.set(uid, object);
  }

  /** Without references to owners that are gone. The collector removes those during an edit, but is not the user. */
  #collected(object: KubeObject): KubeObject {
    const left = object.metadata.ownerReferences?.filter(({ uid }) => !this.#gone.has(uid));
    return { ...object, metadata: { ...object.metadata, ownerReferences: left?.length ? left : undefined } };
  }
}
