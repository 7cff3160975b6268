import { describe, listAt, type ApiResource, type KubeObject, type Ref } from "watchkeeper";
import { Client, refOf, sleep } from "watchkeeper/kube";
import { OneShot, type Move } from "watchkeeper/one-shot";
import type { AnyObject } from "../kinds.ts";
import { chart, type Facts, type Observation, type Work } from "../machine.ts";
import { Retries } from "../retries.ts";
import type { Actor, Outcome, Request, Result, Run } from "../run.ts";
import { Masker } from "../secrets.ts";
import type { Follower } from "../wait/watches.ts";

/** One object in one run. The chart decides from `facts`; the work that its states invoke changes them. */
export class ObjectActor implements Actor {
  readonly ref: Ref;
  protected readonly masker = new Masker();
  /** Notes this object's writes, and the server's warnings about it. */
  protected readonly client: Client;
  protected readonly details: Pick<Result, "diff" | "unvalidated" | "job"> = {};
  /** The latest that is known of the object on the server. */
  protected live: KubeObject | undefined;
  readonly #chart: OneShot<Observation>;
  readonly #retries = new Retries();
  readonly #warned = new Set<string>();
  #requests: Request[] = [];
  #delayMs = 0;
  #following: { follower: Follower; release(): void } | undefined;

  constructor(
    protected readonly run: Run,
    object: AnyObject,
    readonly resource: ApiResource,
    protected readonly facts: Facts,
    readonly source?: string,
  ) {
    this.ref = refOf(object);
    this.masker.learn(object);
    this.client = this.#recordingClient();
    this.#chart = new OneShot(
      chart,
      () => this.#observe(),
      (move) => this.#moved(move),
      run.signal,
    );
    run.actors.push(this);
  }

  get state(): string {
    return this.#chart.state;
  }

  get reason(): string {
    return this.#chart.reason;
  }

  get uid(): string | undefined {
    return this.live?.metadata.uid;
  }

  /** It failed, ran out of time, or was given up, so nothing may follow it. */
  get fellShort(): boolean {
    return /\.(?:failed|timedOut|notAttempted)$/.test(this.state);
  }

  get finished(): boolean {
    return !/\.(?:syncing|blocked|progressing)$/.test(this.state);
  }

  /** Lets the chart run until it rests, after learning `news`. */
  settle(news?: Partial<Facts>): Promise<void> {
    Object.assign(this.facts, news);
    return this.#chart.settle();
  }

  result(): Result {
    const { ref, source, state, reason } = this;
    return { ref, source, state, reason, outcome: this.#outcome(), ...this.details };
  }

  protected work(): Work {
    return {};
  }

  protected warn(message: string): void {
    const masked = this.masker.mask(message);
    if (!this.#warned.has(masked)) this.run.warn(masked, this);
    this.#warned.add(masked);
  }

  /** One attempt, in one of the run's slots. A throw becomes a retry or a failure. */
  protected async attempt(task: () => Promise<void>): Promise<void> {
    try {
      await this.run.inSlot(async () => (this.run.signal.aborted ? undefined : task()));
    } catch (error) {
      const delay = this.retryDelay(error);
      if (this.run.timedOut) this.facts.retry = "The server had not answered";
      else this.facts[delay === undefined ? "failure" : "retry"] = this.masker.explain(error);
      this.#delayMs = delay ?? 0;
    }
  }

  protected retryDelay(error: unknown): number | undefined {
    return this.#retries.after(error);
  }

  /** Waits for the next change to the live object, or for the time `until`. */
  protected async nextChange(until?: number): Promise<void> {
    if (!this.live) return;
    const { follower } = (this.#following ??= this.run.watches.follow(this.resource, this.live));
    await follower.changed(this.run, until);
    this.live = follower.current;
  }

  protected stopFollowing(): void {
    this.#following?.release();
    this.#following = undefined;
  }

  protected async awaitDeletion(): Promise<void> {
    await this.nextChange();
    if (!this.live) this.stopFollowing();
    this.facts.finalizers = this.live && finalizersOf(this.live);
  }

  protected async showDiff(before: AnyObject | undefined, after: AnyObject | undefined): Promise<void> {
    if (!this.run.showsDiff || before === after) return;
    const { unifiedDiff } = await import("../diff.ts");
    const { group, kind } = this.resource;
    const name = [group, kind, this.ref.namespace, this.ref.name].filter(Boolean).join(".");
    this.details.diff = unifiedDiff(name, before, after, this.masker) || undefined;
  }

  #observe(): Observation {
    const { run, facts } = this;
    const backOff = async (): Promise<void> => {
      await sleep(run.clock, this.#delayMs, run.signal);
      if (!run.signal.aborted) facts.retry = undefined;
    };
    const interrupted = run.signal.aborted && !run.timedOut;
    return {
      ...facts,
      timedOut: run.timedOut,
      withheld: facts.withheld ?? (interrupted ? "the run was interrupted" : undefined),
      work: run.signal.aborted ? {} : { backOff, ...this.work() },
    };
  }

  #moved(move: Move): void {
    const { run, uid, facts } = this;
    run.log.debug("apply step", { object: describe(this.ref), state: move.to, reason: move.reason });
    const step = {
      ...move,
      at: run.clock.now(),
      uid,
      blocker: facts.blockedBy?.object,
      requests: this.#requests,
    };
    this.#requests = [];
    run.events.emit("step", this, step);
  }

  #outcome(): Outcome {
    const { goal, failure, written, removal } = this.facts;
    if (failure !== undefined) return "failed";
    if (written) return written;
    if (this.state.endsWith(".timedOut")) return "timed out";
    if (removal !== "sent") return "skipped";
    return goal === "prune" ? "pruned" : "deleted";
  }

  #recordingClient(): Client {
    const { client, clock } = this.run;
    const { transport } = client;
    const send: typeof transport.send = async (request) => {
      const [began, sent] = [clock.monotonic(), { method: request.method, status: 0, ms: 0 }];
      if (request.method !== "GET") this.#requests.push(sent);
      const reply = await transport.send(request);
      Object.assign(sent, { status: reply.status, ms: Math.round(clock.monotonic() - began) });
      for (const header of reply.warnings) this.warn(warningText(header));
      return reply;
    };
    return new Client({ ...transport, send });
  }
}

/** A Namespace keeps its own in its spec. */
export function finalizersOf(object: KubeObject): string[] {
  const inSpec = object.kind === "Namespace" ? listAt(object, "spec", "finalizers") : [];
  return [...(object.metadata.finalizers ?? []), ...inSpec.map(String)];
}

/** The header reads `299 - "text"`. */
function warningText(header: string): string {
  return header.replace(/^\d+ \S+ "(.*)"$/, "$1").replace(/\\(.)/g, "$1");
}
