import { createHash, randomUUID } from "node:crypto";
import { byteOrder, describe, UserError, type KubeObject, type Manifest } from "watchkeeper";
import { MERGE_PATCH, refOf, VERSION, type Catalog } from "watchkeeper/kube";
import { ObjectActor } from "../actors/actor.ts";
import { annotation, commaSeparated, groupKind, label, type AnyObject } from "../kinds.ts";
import type { Run } from "../run.ts";
import { Masker } from "../secrets.ts";
import { get } from "../write/reader.ts";
import { readAgainIfGone, send, type Writer } from "../write/send.ts";

const ID = "applyset.kubernetes.io/id";
const TOOLING = "applyset.kubernetes.io/tooling";
const KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
const RUN = "watchkeeper.dev/run";

/** Where members may be. */
export interface Inventory {
  kinds: string[];
  namespaces: string[];
}

export function parentOf(reference: string, namespace: string): Manifest {
  const [, plural, name] = /^(?:(secret|configmap)s?\/)?([a-z\d][a-z\d.-]*)$/.exec(reference) ?? [];
  if (!name)
    throw new UserError(`--applyset takes NAME, secrets/NAME or configmaps/NAME, not "${reference}".`);
  return {
    apiVersion: "v1",
    kind: plural === "configmap" ? "ConfigMap" : "Secret",
    metadata: { name, namespace },
  };
}

export function idOfSet({ kind, metadata: { name, namespace } }: Manifest): string {
  return `applyset-${createHash("sha256").update(`${name}.${namespace}.${kind}.`).digest("base64url")}-v1`;
}

/** The parent object of an ApplySet. It names a kind and a namespace before any member is written there. */
export class ApplySet {
  readonly id: string;
  readonly writer: Writer;
  /** Old and new together, once claimed. */
  inventory: Inventory = { kinds: [], namespaces: [] };
  readonly #token = randomUUID();
  readonly #masker = new Masker();

  constructor(
    private readonly run: Run,
    readonly parent: Manifest,
    readonly catalog: Catalog,
  ) {
    const found = catalog.find(parent);
    if (found.state !== "served") throw new UserError(`The server does not serve ${parent.kind}.`);
    this.id = idOfSet(parent);
    this.writer = {
      client: run.client,
      resource: found.resource,
      dryRun: run.dryRun,
      fieldManager: run.fieldManager,
    };
  }

  /** The live parent. It throws if that object is not ours to use. */
  async read(): Promise<KubeObject | undefined> {
    const live = await get(this.parent, this.writer);
    this.#masker.learn(live);
    const [name, tooling] = [describe(refOf(this.parent)), annotation(live, TOOLING) ?? "an unnamed tool"];
    if (live && label(live, ID) !== this.id)
      throw new UserError(`${name} exists, and is not the parent of this set. Give --applyset another name.`);
    if (live && !tooling.startsWith("watchkeeper/") && !this.run.options.takeOver)
      throw new UserError(`${name} is the parent of a set that ${tooling} manages. Pass --take-over.`);
    return live;
  }

  /** Adds the members' kinds and namespaces to the parent's, and makes this the latest run. */
  claim(members: readonly AnyObject[]): Promise<void> {
    return this.run.retrying(async () => {
      const live = await this.read();
      const [kinds, namespaces] = [annotation(live, KINDS), annotation(live, NAMESPACES)].map(commaSeparated);
      this.inventory = this.#inventoryOf(members, kinds, namespaces);
      await this.#write(live, this.inventory);
    });
  }

  /** The live parent. It throws if a later run has claimed it, whose new members would look like our leftovers. */
  async confirm(): Promise<KubeObject | undefined> {
    const live = await this.read();
    if (this.run.dryRun || annotation(live, RUN) === this.#token) return live;
    throw new Error("another run has started on this set since this one did");
  }

  shrink(members: readonly AnyObject[]): Promise<void> {
    const inventory = this.#inventoryOf(members);
    if (JSON.stringify(inventory) === JSON.stringify(this.inventory)) return Promise.resolve();
    return this.run.retrying(async () => this.#write(await this.confirm(), inventory));
  }

  /** Makes the parent one of the run's results: a failed one, unless the run was cut short. */
  async fail(what: string, error: unknown): Promise<void> {
    const failure = this.run.signal.aborted ? undefined : `${what}: ${this.#masker.explain(error)}`;
    await new ObjectActor(this.run, this.parent, this.writer.resource, { goal: "apply", failure }).settle();
  }

  #inventoryOf(members: readonly AnyObject[], kinds: string[] = [], namespaces: string[] = []): Inventory {
    const sorted = (items: string[]): string[] => [...new Set(items)].sort(byteOrder);
    const all = [...namespaces, ...members.flatMap(({ metadata }) => metadata.namespace ?? [])];
    return {
      kinds: sorted([...kinds, ...members.map(groupKind)]),
      namespaces: sorted(all.filter((namespace) => namespace !== this.parent.metadata.namespace)),
    };
  }

  async #write(live: KubeObject | undefined, { kinds, namespaces }: Inventory): Promise<void> {
    const { parent, writer } = this;
    this.run.signal.throwIfAborted();
    const annotations = {
      [TOOLING]: `watchkeeper/v${VERSION}`,
      [KINDS]: kinds.join(),
      [NAMESPACES]: namespaces.join(),
      [RUN]: this.#token,
    };
    if (live) {
      const metadata = { annotations, resourceVersion: live.metadata.resourceVersion };
      await send(writer, parent, { metadata }, MERGE_PATCH).catch(readAgainIfGone);
    } else if (!writer.dryRun) {
      // Under a dry run, its namespace may not exist either.
      await send(writer, parent, {
        ...parent,
        metadata: { ...parent.metadata, labels: { [ID]: this.id }, annotations },
      });
    }
  }
}
