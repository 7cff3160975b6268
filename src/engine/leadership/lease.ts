import { keyOf, type Ref } from "../../kube/objects.ts";
import { create, patch, type Effect, type Result } from "../define/effects.ts";
import type { LeaseTerms } from "../define/workflow.ts";
import { Reading } from "../reads/reading.ts";
import { Edges, type Reader } from "../reads/tracking.ts";
import type { Services } from "../services.ts";
import { claimsNamed, Expiry, LEASE, type Claim } from "./claim.ts";

const RETRY_MS = 2000;

/** Takes and renews one Lease. Each write names the version that it saw, so of two candidates one wins. */
export class Lease {
  /** Why it is not held. */
  obstacle: string;
  readonly #ref: Ref;
  readonly #edges: Edges;
  readonly #expiry: Expiry;
  #validUntil = 0;
  #writeAt = 0;
  #writing: Promise<void> | undefined;

  constructor(
    private readonly services: Services,
    readonly terms: LeaseTerms,
    private readonly reader: Reader,
    /** Called before the Lease counts as held: with what it said before our write, and after. */
    private readonly onWritten: (
      before: Claim | undefined,
      after: Pick<Claim, "uid" | "transitions">,
    ) => void = () => {},
  ) {
    this.#ref = { ...LEASE, namespace: terms.namespace, name: terms.name };
    this.#edges = new Edges(reader);
    this.#expiry = new Expiry(services.clock);
    this.obstacle = `Taking the Lease ${this.label}.`;
  }

  get label(): string {
    return `${this.terms.namespace}/${this.terms.name}`;
  }

  /** Read at each write, so that a process that was frozen knows at once that its time is up. */
  get held(): boolean {
    return this.services.clock.monotonic() < this.#validUntil;
  }

  /** Writes if it is time, and returns the milliseconds until the next look. */
  campaign(): number {
    const now = this.services.clock.monotonic();
    const claim = this.#read();
    if (claim instanceof Error) {
      this.obstacle = claim.message;
      return RETRY_MS;
    }
    if (claim && claim.holder !== this.terms.holder && !this.#writing) {
      const remaining = this.#expiry.remainingMs(claim);
      this.#validUntil = 0;
      if (remaining > 0) {
        this.obstacle = `The Lease ${this.label} is held by ${claim.holder}.`;
        this.#writeAt = 0;
        return remaining;
      }
    }
    if (now >= this.#writeAt) this.#writing ??= this.#take(claim, now);
    return this.#writing ? RETRY_MS : this.#writeAt - now;
  }

  /** Stops renewing. With `release`, it also empties the holder, so that a standby need not wait. */
  async resign(release: boolean): Promise<void> {
    this.#validUntil = 0;
    await this.#writing;
    this.#validUntil = 0;
    const claim = release ? this.#read() : undefined;
    if (claim && !(claim instanceof Error) && claim.holder === this.terms.holder) {
      await this.#perform(patch(this.#ref, { spec: { holderIdentity: "" } }), RETRY_MS);
    }
    this.#edges.commit();
  }

  #read(): Claim | undefined | Error {
    const { name, namespace } = this.terms;
    try {
      return new Reading(this.services, this.#edges, 0).get(claimsNamed(name, namespace), { name });
    } catch (error) {
      if (error instanceof Error) return error;
      throw error;
    } finally {
      this.#edges.commit();
    }
  }

  async #take(claim: Claim | undefined, began: number): Promise<void> {
    const { holder, durationMs, deadlineMs, renewEveryMs, namespace, name } = this.terms;
    // The server wants exactly six digits after the point.
    const time = new Date(this.services.clock.now()).toISOString().replace("Z", "000Z");
    const renewal = claim?.holder === holder;
    const transitions = claim ? claim.transitions + (renewal ? 0 : 1) : 0;
    const spec = {
      holderIdentity: holder,
      leaseDurationSeconds: durationMs / 1000,
      renewTime: time,
      ...(!renewal && { acquireTime: time, leaseTransitions: transitions }),
    };
    const effect = claim
      ? patch(this.#ref, { spec })
      : create({ ...LEASE, metadata: { namespace, name }, spec });
    const outcome = await this.#perform(effect, deadlineMs / 2);
    if (outcome.result === "done") {
      this.onWritten(claim, { uid: outcome.object?.metadata.uid ?? "", transitions });
      this.#validUntil = began + deadlineMs;
      this.obstacle = `The Lease ${this.label} was not renewed in time.`;
    } else if (outcome.result === "failed" && !claim && outcome.namespaceClosed) {
      // Nobody can hold a Lease there. Waiting would stop our other namespaces, and leave this one's finalizers for ever.
      this.#validUntil = began + deadlineMs;
    } else if (outcome.result === "failed") {
      const cure = outcome.status === 403 ? " Grant get, list, watch, create and patch on leases there." : "";
      this.obstacle = `Cannot write the Lease ${this.label}: ${outcome.message}.${cure}`;
    }
    const pause = { done: renewEveryMs, failed: RETRY_MS, conflict: RETRY_MS / 10, gone: 0 }[outcome.result];
    this.#writeAt = began + pause;
    this.#writing = undefined;
    this.reader.wake({ cause: "lease" }, true);
  }

  #perform(effect: Effect, timeoutMs: number): Promise<Result> {
    const { executor, cache } = this.services;
    return executor.perform(effect, cache.sighting(this.#edges, keyOf(this.#ref)), timeoutMs);
  }
}
