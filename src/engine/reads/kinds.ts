import { sameJson } from "../../json/compare.ts";
import { messageOf } from "../../json/narrow.ts";
import { ApiError } from "../../kube/api-error.ts";
import type { ApiResource, Client } from "../../kube/client.ts";
import { describeKind, discover, queryOf, type Catalog, type KindRef } from "../../kube/discovery.ts";
import { listAndWatch, type WatchHandler } from "../../kube/watch.ts";
import type { Log } from "../../log/log.ts";
import { backoff } from "../../time/backoff.ts";
import type { Cancel, Clock } from "../../time/clock.ts";
import { Unknown } from "../define/cluster.ts";
import { Topic, type Dependency, type Edges } from "./tracking.ts";

const CRDS = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const LOADING = new Unknown("Waiting for API discovery.", false);

interface Asked {
  ref: KindRef;
  /** `undefined` if the kind is not served. */
  answer: ApiResource | Unknown | undefined;
}

/** The description alone would not do: a user's `kind: Job.batch` would share its answer with the real Job. */
function questionOf(ref: KindRef): string {
  const { by, name, group, version } = queryOf(ref);
  return `${by} ${name} ${group} ${version === undefined ? "" : `/${version}`}`;
}

/**
 * Discovery as a tracked read. "Not served" is said only from a discovery that began after the question, and is
 * checked again, with backoff and whenever a CRD changes, for as long as someone is reading it.
 */
export class Kinds extends Topic {
  readonly #asked = new Map<string, Asked>();
  #catalog: Catalog | undefined;
  #refreshing = false;
  #again = false;
  #misses = 0;
  #cancelPoll: Cancel | undefined;
  #crdWatch: AbortController | undefined;
  #stopped = false;

  constructor(
    private readonly services: { client: Client; clock: Clock; log: Log },
    private readonly isWatched: (resource: ApiResource) => boolean,
  ) {
    super();
  }

  read(ref: KindRef, edges: Edges): ApiResource | undefined {
    const key = questionOf(ref);
    edges.add(this, key);
    const { answer } = this.#asked.get(key) ?? this.#ask(key, ref);
    if (answer instanceof Unknown) throw answer;
    return answer;
  }

  /** For a write, which may name a kind that nobody reads. */
  async resolve(ref: KindRef): Promise<ApiResource> {
    const { answer } = this.#asked.get(questionOf(ref)) ?? {};
    if (answer && !(answer instanceof Unknown)) return answer;
    let found = this.#catalog?.find(ref);
    if (found?.state !== "served") found = (this.#catalog = await discover(this.services.client)).find(ref);
    if (found.state === "served") return found.resource;
    throw new ApiError(0, found.state === "unknown" ? found.problem : `${describeKind(ref)} is not served`);
  }

  /** The kinds that somebody reads and the cluster does not serve. */
  unserved(): string[] {
    return [...this.#asked.values()].filter(({ answer }) => !answer).map(({ ref }) => describeKind(ref));
  }

  refresh(): void {
    this.#again = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    this.services.clock.defer(() => void this.#run());
  }

  stop(): void {
    this.#stopped = true;
    this.#follow();
  }

  describe(key: string): Dependency {
    const ref = this.#asked.get(key)?.ref;
    return { label: `whether ${ref ? describeKind(ref) : "a kind"} is served` };
  }

  override released(key: string): void {
    this.#asked.delete(key);
  }

  #ask(key: string, ref: KindRef): Asked {
    const found = this.#catalog?.find(ref);
    const asked = { ref, answer: found?.state === "served" ? found.resource : LOADING };
    this.#asked.set(key, asked);
    if (asked.answer === LOADING) this.#hurry();
    return asked;
  }

  #hurry(): void {
    this.#misses = 0;
    this.refresh();
  }

  async #run(): Promise<void> {
    while (this.#again && !this.#stopped) {
      this.#again = false;
      const questions = [...this.#asked];
      const catalog = await discover(this.services.client).catch(messageOf);
      if (typeof catalog !== "string") this.#catalog = catalog;
      for (const [key, asked] of questions) this.#update(key, asked, answerFrom(catalog, asked.ref));
    }
    this.#refreshing = false;
    this.#follow();
  }

  #update(key: string, asked: Asked, answer: Asked["answer"]): void {
    const old = asked.answer;
    // A starting server leaves kinds out of discovery, so only a refused watch makes us give one up.
    if (old && !(old instanceof Unknown) && (answer instanceof Unknown || (!answer && this.isWatched(old))))
      return;
    const comparable = (value: Asked["answer"]): unknown =>
      value instanceof Unknown ? value.message : value;
    if (sameJson(comparable(old), comparable(answer))) return;
    asked.answer = answer;
    const kind = describeKind(asked.ref);
    if (answer instanceof Unknown)
      this.services.log.warn("discovery failed", { kind, error: answer.message });
    else if (!answer) this.services.log.warn("kind is not served; install its CRD to use it", { kind });
    this.wake(key, { cause: `discovery of ${kind}` });
  }

  #follow(): void {
    const { client, clock } = this.services;
    // A CRD's group must have a dot, so a kind missing from any other will stay missing.
    const awaited = ({ ref, answer }: Asked): boolean =>
      answer instanceof Unknown || (!answer && queryOf(ref).group.includes("."));
    this.#cancelPoll?.();
    if (this.#stopped || ![...this.#asked.values()].some(awaited)) {
      this.#crdWatch?.abort();
      this.#crdWatch = undefined;
      return;
    }
    this.#cancelPoll = clock.after(backoff(++this.#misses), () => this.refresh());
    const crds = this.#catalog?.find(CRDS);
    if (this.#crdWatch || crds?.state !== "served") return;
    const watch = (this.#crdWatch = new AbortController());
    const handler: WatchHandler = {
      list: () => ({ add: () => {}, end: () => {} }),
      event: () => this.#hurry(),
      opened: () => {},
      // Without the right to watch CRDs, polling alone serves.
      failed: ({ status }) => status === 403 && watch.abort(),
    };
    void listAndWatch(client, clock, { resource: crds.resource, metadataOnly: true }, handler, watch.signal);
  }
}

function answerFrom(catalog: Catalog | string, ref: KindRef): Asked["answer"] {
  const found =
    typeof catalog === "string" ? ({ state: "unknown", problem: catalog } as const) : catalog.find(ref);
  if (found.state === "unknown")
    return new Unknown(`Cannot discover ${describeKind(ref)}: ${found.problem}`, true);
  return found.state === "served" ? found.resource : undefined;
}
