import { dig, type KubeObject, type Manifest } from "watchkeeper";
import { ApiError, hasStatus } from "watchkeeper/kube";
import type { Planned } from "../input/plan.ts";
import { idOf, stamped } from "../kinds.ts";
import type { Work } from "../machine.ts";
import { isTransient } from "../retries.ts";
import type { Run } from "../run.ts";
import { advanceFirstJob, autocreate, firstJobName, owesJob } from "../write/autocreate.ts";
import { createOrPatch } from "../write/client-side.ts";
import {
  decorate,
  deployOnce,
  type ApplyContext,
  type ApplyFn,
  type Decorator,
} from "../write/decorators.ts";
import { get, type Reader } from "../write/reader.ts";
import { serverSideApply } from "../write/server-side.ts";
import { finalizersOf, ObjectActor } from "./actor.ts";

/** How long a server behind a load balancer may take to serve a kind that another has established. */
const NEW_KIND_MS = 10_000;
const NEW_KIND_RETRY_MS = 500;

export interface Assignment {
  reader: Reader;
  objects: readonly Manifest[];
  membership?: Decorator;
  /** Someone will wait for it to be ready. */
  awaited: boolean;
  /** Under a dry run: its namespace or its CRD is not there. */
  unreachable(): boolean;
}

/** An object on its way to `ready`. */
export class Applying extends ObjectActor {
  #watching = false;
  #recheckAt: number | undefined;
  /** A create got no clear answer, so what a retry finds is our own. */
  #mayHaveCreated = false;
  #firstNotFound: number | undefined;

  constructor(
    run: Run,
    readonly planned: Planned,
    private readonly assignment: Assignment,
  ) {
    super(run, planned.manifest, planned.resource, { goal: "apply" }, planned.source);
  }

  /** Resolves once it is ready, or will not be. */
  awaitReady(): Promise<void> {
    this.#watching = true;
    return this.finished ? Promise.resolve() : this.settle();
  }

  protected override work(): Work {
    return {
      write: () => this.attempt(() => this.#write()),
      startJob: () => this.attempt(() => this.#startJob()),
      awaitDeletion: () => this.awaitDeletion(),
      awaitReady: this.#watching ? () => this.#watch() : undefined,
    };
  }

  protected override retryDelay(error: unknown): number | undefined {
    if (
      !this.planned.definition ||
      !hasStatus(error, 404) ||
      dig(error.body, "details", "kind") === "namespaces"
    )
      return super.retryDelay(error);
    const now = this.run.clock.monotonic();
    return now - (this.#firstNotFound ??= now) < NEW_KIND_MS ? NEW_KIND_RETRY_MS : undefined;
  }

  async #write(): Promise<void> {
    const { run, planned, facts } = this;
    const unreachable = run.dryRun && this.assignment.unreachable();
    const live = (this.live = unreachable
      ? undefined
      : await this.assignment.reader.read(planned, this.client));
    this.masker.learn(live);
    if (live?.metadata.deletionTimestamp) {
      if (!run.dryRun) return void (facts.finalizers = finalizersOf(live));
      this.warn("It is being deleted. A real run would wait for that, and create it again.");
    }
    if (run.signal.aborted) return;

    let shown: Manifest | undefined;
    const unvalidated: ApplyFn = async (object, { marks }) => {
      shown = stamped(object, "annotations", marks);
      this.details.unvalidated = true;
      return { outcome: "created" };
    };
    const { outcome, object = live } = await this.#decorated(unreachable ? unvalidated : undefined, live);
    this.masker.learn(object);
    const after = shown ?? object;
    await this.showDiff(live, after);
    this.live = object;
    if (object && this.assignment.awaited && !run.dryRun) await this.#judge(object);
    if (run.dryRun && after && owesJob(after)) this.details.job = firstJobName(after);
    facts.jobOwed = !run.dryRun && owesJob(object);
    facts.written = this.#mayHaveCreated ? "created" : outcome;
  }

  #decorated(replacement: ApplyFn | undefined, live: KubeObject | undefined): ReturnType<ApplyFn> {
    const { run, planned, assignment } = this;
    const { decorators = [], innermost, serverSide, forceConflicts = false } = run.options;
    const write = replacement ?? innermost ?? (serverSide ? serverSideApply : createOrPatch);
    const checked: Decorator = (next) => (object, context) => {
      if (idOf(object) !== idOf(planned.manifest))
        throw new Error("A decorator changed the object's identity.");
      this.masker.learn(object);
      return next(object, context).catch((error: unknown) => {
        if (!live && error instanceof ApiError && isTransient(error)) this.#mayHaveCreated = true;
        throw error;
      });
    };
    const membership = assignment.membership && !planned.implied ? [assignment.membership] : [];
    // Ours change nothing in place. A user's may.
    const copy = decorators.length > 0 || innermost ? structuredClone : <T>(value: T): T => value;
    const context: ApplyContext = {
      client: this.client,
      resource: planned.resource,
      live: copy(live),
      objects: assignment.objects,
      dryRun: run.dryRun,
      fieldManager: run.fieldManager,
      forceConflicts,
      marks: {},
      schema: async () => (planned.definition ? undefined : run.schemas.of(planned.resource)),
      warn: (message) => this.warn(message),
    };
    const chain = [autocreate, deployOnce, ...membership, checked, ...decorators];
    return decorate(write, chain)(copy(planned.manifest), context);
  }

  async #startJob(): Promise<void> {
    const { client, resource, run, planned } = this;
    const known = this.live;
    // After a failure, what was known may be out of date.
    this.live = undefined;
    const cronJob = known ?? (await get(planned.manifest, { client, resource }));
    if (!cronJob) throw new Error("It was deleted before its first Job started.");
    const writer = { client, resource, dryRun: false, fieldManager: run.fieldManager };
    this.live = owesJob(cronJob) ? await advanceFirstJob(cronJob, writer) : cronJob;
    this.facts.jobOwed = owesJob(this.live);
    if (!this.facts.jobOwed) this.details.job = firstJobName(this.live);
  }

  async #watch(): Promise<void> {
    await this.nextChange(this.#recheckAt);
    const { live, facts } = this;
    if (live) await this.#judge(live).catch((error: unknown) => (facts.failure = this.masker.explain(error)));
    else facts.failure = "It was deleted before it was ready.";
    if (facts.failure !== undefined || facts.unready === undefined) this.stopFollowing();
  }

  async #judge(object: KubeObject): Promise<void> {
    const { state, message, recheckAt } = await this.run.readiness.judge(this.planned, object);
    const said = this.masker.mask(message).replace(/\.$/, "");
    this.#recheckAt = recheckAt;
    this.facts.unready = state === "ready" || state === "suspended" ? undefined : said;
    this.facts.suspended = state === "suspended" ? said : undefined;
    if (state === "failed") this.facts.failure = `${said}.`;
  }
}
