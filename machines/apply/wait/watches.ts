import type { ApiResource, KubeObject } from "watchkeeper";
import { hasStatus, isOlder, listAndWatch, sleep } from "watchkeeper/kube";
import type { Run } from "../run.ts";

const POLL_MS = 2000;

/** One object, as it was last seen. */
export class Follower {
  /** `undefined` once it is gone, even if another has taken its name. */
  current: KubeObject | undefined;
  #version: string;
  #unread = false;
  #wake: (() => void) | undefined;

  constructor(readonly first: KubeObject) {
    this.current = first;
    this.#version = first.metadata.resourceVersion;
  }

  /** Takes word of the name at a version. Without one, the word is fresh from the server. */
  see(object: KubeObject | undefined, version = object?.metadata.resourceVersion): void {
    if (!this.current || (version !== undefined && !isOlder(this.#version, version))) return;
    this.#version = version ?? this.#version;
    this.current = object?.metadata.uid === this.first.metadata.uid ? object : undefined;
    this.#unread = true;
    this.#wake?.();
  }

  /** Resolves when there is news, at the time `until`, or when the run stops. */
  async changed({ clock, signal }: Run, until = Infinity): Promise<void> {
    const woken = new AbortController();
    const wake = (this.#wake = () => woken.abort());
    signal.addEventListener("abort", wake);
    if (!this.#unread && !signal.aborted) await sleep(clock, until - clock.now(), woken.signal);
    signal.removeEventListener("abort", wake);
    this.#unread = false;
  }
}

/** The one watch of a kind in a namespace, which lasts until the run ends. */
class Watch {
  readonly #followers = new Map<string, Follower>();
  readonly #stop = new AbortController();
  #mode: "starting" | "watching" | "polling" = "starting";

  constructor(
    private readonly run: Run,
    private readonly resource: ApiResource,
    private readonly namespace: string | undefined,
  ) {
    run.signal.addEventListener("abort", () => this.#stop.abort());
    // Those who join in the same turn are covered by starting from the oldest of their versions.
    run.clock.defer(() => this.#start());
  }

  add(follower: Follower): void {
    this.#followers.set(follower.first.metadata.name, follower);
    if (this.#mode !== "starting") void this.#poll(follower);
  }

  #start(): void {
    if (this.run.signal.aborted) return;
    this.#mode = "watching";
    const { run, resource, namespace } = this;
    const oldest = [...this.#followers.values()]
      .map(({ first }) => first.metadata.resourceVersion)
      .sort((a, b) => (isOlder(a, b) ? -1 : 1))[0];
    const handler: Parameters<typeof listAndWatch>[3] = {
      list: () => {
        const listed = new Map<string, KubeObject>();
        return {
          add: (object) => void listed.set(object.metadata.name, object),
          end: (version) =>
            this.#followers.forEach((follower, name) => follower.see(listed.get(name), version)),
        };
      },
      event: (object, deleted) =>
        this.#followers
          .get(object.metadata.name)
          ?.see(deleted ? undefined : object, object.metadata.resourceVersion),
      opened: () => {},
      failed: (error) => {
        // 404: the kind itself has gone, as when its CRD was deleted.
        if (!hasStatus(error, 403, 404, 405)) return;
        this.#stop.abort();
        this.#mode = "polling";
        for (const follower of this.#followers.values()) void this.#poll(follower);
      },
    };
    void listAndWatch(run.client, run.clock, { resource, namespace }, handler, this.#stop.signal, oldest);
  }

  /** While there is a watch, one read is enough: it tells a latecomer what it missed. */
  async #poll(follower: Follower): Promise<void> {
    const { run, resource, namespace } = this;
    const { name } = follower.first.metadata;
    while (!run.signal.aborted && follower.current && this.#followers.get(name) === follower) {
      try {
        follower.see(
          await run.inSlot(() => run.client.get(resource, namespace, name, { signal: run.signal })),
        );
        if (this.#mode === "watching") return;
      } catch {
        // The run's timeout bounds these retries.
      }
      await sleep(run.clock, POLL_MS, run.signal);
    }
  }

  remove(follower: Follower): void {
    this.#followers.delete(follower.first.metadata.name);
  }
}

export class Watches {
  readonly #watches = new Map<string, Watch>();

  constructor(private readonly run: Run) {}

  /** Follows an object from the version given, until `release` is called. */
  follow(resource: ApiResource, object: KubeObject): { follower: Follower; release(): void } {
    const { namespace } = object.metadata;
    const key = `${resource.apiVersion} ${resource.kind} ${namespace}`;
    const watch = this.#watches.get(key) ?? new Watch(this.run, resource, namespace);
    this.#watches.set(key, watch);
    const follower = new Follower(object);
    watch.add(follower);
    return { follower, release: () => watch.remove(follower) };
  }
}
