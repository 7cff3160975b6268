import type { ApiResource, KubeObject } from "watchkeeper";
import { hasStatus, type Client } from "watchkeeper/kube";
import type { Planned } from "../input/plan.ts";
import type { AnyObject } from "../kinds.ts";
import { Once } from "../once.ts";

/** From this many objects of one kind in one namespace, a list is cheaper than a GET each. */
const WORTH_A_LIST = 20;
/** Bounds what is read of a namespace that holds far more than the input. */
const OBJECTS_PER_PAGE_READ = 250;

interface Source {
  client: Client;
  resource: ApiResource;
}

export interface Listing {
  objects: Map<string, KubeObject>;
  /** If not, a name that is missing may still exist. */
  complete: boolean;
}

/** The live object, or `undefined`. */
export function get({ metadata }: AnyObject, { client, resource }: Source): Promise<KubeObject | undefined> {
  return client.get(resource, metadata.namespace, metadata.name);
}

/** The live objects of a kind by name, from at most `pages` pages of 500. */
export async function list(
  namespace: string | undefined,
  { client, resource }: Source,
  pages = 1,
): Promise<Listing> {
  const objects = new Map<string, KubeObject>();
  for await (const { items, next } of client.pages({ resource, namespace })) {
    for (const item of items) objects.set(item.metadata.name, item);
    if (next && --pages === 0) return { objects, complete: false };
  }
  return { objects, complete: true };
}

/** The first reads of the objects that start together. A list is never kept for a later stage, where it would be old. */
export class Reader {
  readonly #counts = new Map<string, number>();
  readonly #listings = new Once<Listing | undefined>();
  readonly #read = new Set<Planned>();

  constructor(stage: readonly Planned[]) {
    for (const key of stage.map(listOf)) this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  /** A second read of an object always asks the server. */
  async read(planned: Planned, client: Client): Promise<KubeObject | undefined> {
    const { manifest, resource } = planned;
    const count = this.#counts.get(listOf(planned)) ?? 0;
    if (count < WORTH_A_LIST || this.#read.has(planned)) return get(manifest, { client, resource });
    this.#read.add(planned);
    const pages = Math.ceil(count / OBJECTS_PER_PAGE_READ);
    const listing = await this.#listings.get(listOf(planned), () =>
      list(manifest.metadata.namespace, { client, resource }, pages).catch((error: unknown) => {
        if (hasStatus(error, 403, 404, 405, 410)) return undefined;
        throw error;
      }),
    );
    const listed = listing?.objects.get(manifest.metadata.name);
    return listed ?? (listing?.complete ? undefined : get(manifest, { client, resource }));
  }
}

function listOf({ resource, manifest }: Planned): string {
  return `${resource.apiVersion} ${resource.kind} ${manifest.metadata.namespace}`;
}
