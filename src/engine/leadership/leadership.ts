import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { messageOf } from "../../json/narrow.ts";
import { UserError } from "../../log/user-error.ts";
import type { Store } from "../../store/store.ts";
import type { Cancel } from "../../time/clock.ts";
import { Unknown } from "../define/cluster.ts";
import type { LeaseTerms, Workflow } from "../define/workflow.ts";
import { Reading } from "../reads/reading.ts";
import { Edges, type Reader } from "../reads/tracking.ts";
import type { Services } from "../services.ts";
import { claimsNamed, Expiry, type Claim } from "./claim.ts";
import { Lease } from "./lease.ts";

export const CLUSTER_LEASE_NAMESPACE = "kube-system";
const TIMES = { durationMs: 15_000, deadlineMs: 10_000, renewEveryMs: 2000 };

export function leaseName({ name }: Workflow): string {
  return `watchkeeper-${name}`;
}

export interface LeadershipListener {
  /** Another process has held the Lease since this state file last did. */
  interrupted(): void;
  elected(): void;
}

/**
 * Whether this process may write for a workflow. It must hold the workflow's Lease for its whole scope, see no
 * live Lease whose scope overlaps, and then hold any Leases that it shares with another program.
 */
export class Leadership implements Reader {
  /** Why this process does not lead. */
  obstacle: string | undefined = "Starting.";
  /** Namespaces in which another process leads. */
  ceded: ReadonlySet<string> = new Set();
  readonly #name: string;
  readonly #edges = new Edges(this);
  readonly #expiry: Expiry;
  #own: Lease[] = [];
  #shared: Map<string, Lease> | undefined;
  #cancelTimer: Cancel | undefined;
  /** A process with an overlapping scope has led, which our own Lease does not show. */
  #overlapped = false;
  #waking = false;
  #stopped = false;

  constructor(
    private readonly services: Services,
    private readonly workflow: Workflow,
    private readonly listener: LeadershipListener,
  ) {
    this.#name = leaseName(workflow);
    this.#expiry = new Expiry(services.clock);
    if (services.role === "leader") this.obstacle = undefined;
    if (services.role === "follower") this.obstacle = "This replica is a follower.";
    if (services.role === "dry-run") this.obstacle = "This is a dry run.";
  }

  get leading(): boolean {
    if (this.obstacle !== undefined) return false;
    const lapsed = this.#leases.find((lease) => !lease.held);
    // Recorded here, so that actors that are turned away now are woken when the Lease is renewed.
    if (lapsed) this.#report(lapsed.obstacle);
    return !lapsed;
  }

  leadsIn(namespace = ""): boolean {
    return this.leading && !this.ceded.has(namespace);
  }

  wake(): void {
    if (this.#waking || this.services.role !== "elected") return;
    this.#waking = true;
    this.services.clock.defer(() => {
      this.#waking = false;
      if (!this.#stopped) this.#campaign();
    });
  }

  /** Release only when no write is in flight. */
  async stop(release: boolean): Promise<void> {
    this.#stopped = true;
    this.obstacle = "Stopping.";
    this.#cancelTimer?.();
    await Promise.all(this.#leases.map((lease) => lease.resign(release && this.#own.includes(lease))));
  }

  get #leases(): Lease[] {
    return [...this.#own, ...(this.#shared?.values() ?? [])];
  }

  #campaign(): void {
    const { clock } = this.services;
    const pauses = [TIMES.renewEveryMs];
    const hold = (lease: Lease): string | undefined => {
      pauses.push(lease.campaign());
      return lease.held ? undefined : lease.obstacle;
    };
    const sharedUnknown = this.#readSharedLeases();
    let obstacle = this.#overlap();
    if (obstacle) for (const lease of this.#own.splice(0)) void lease.resign(false);
    else if (this.#own.length === 0) this.#own = this.#ownLeases();
    // In order, stopping at the first that is not held, so that two candidates cannot each win a part.
    for (const lease of this.#own) obstacle ??= hold(lease);
    obstacle ??= sharedUnknown ?? [...(this.#shared?.values() ?? [])].map(hold).find(Boolean);
    this.#edges.commit();
    this.#report(obstacle);
    this.#cancelTimer?.();
    this.#cancelTimer = clock.after(Math.min(...pauses), () => this.wake());
  }

  #report(obstacle: string | undefined): void {
    const was = this.obstacle;
    this.obstacle = obstacle;
    if (obstacle === was) return;
    const message = obstacle === undefined ? "leading" : "not leading";
    this.services.log.info(message, { machine: this.workflow.name, reason: obstacle });
    if (obstacle !== undefined) return;
    if (this.#overlapped) this.listener.interrupted();
    this.#overlapped = false;
    this.listener.elected();
  }

  #ownLeases(): Lease[] {
    const { namespaces = [CLUSTER_LEASE_NAMESPACE], store } = this.services;
    return namespaces.toSorted().map((namespace) => {
      const terms: LeaseTerms = { namespace, name: this.#name, holder: identityOf(store), ...TIMES };
      return new Lease(this.services, terms, this, (before, after) => this.#noteTerm(terms, before, after));
    });
  }

  #noteTerm(terms: LeaseTerms, before: Claim | undefined, after: Pick<Claim, "uid" | "transitions">): void {
    const { store } = this.services;
    const fact = `lease ${terms.namespace}/${terms.name}`;
    const term = ({ uid, transitions }: typeof after): string => `${uid} ${transitions}`;
    const last = store.fact(fact);
    if (!before || last !== term(before) || ![terms.holder, ""].includes(before.holder))
      this.listener.interrupted();
    if (last !== term(after)) store.setFact(fact, term(after));
  }

  /**
   * Says why we must wait, if a process with an overlapping scope is leading. A sitting leader of the whole cluster
   * only leaves that process its namespace: otherwise anyone who can write a Lease could stop every namespace.
   */
  #overlap(): string | undefined {
    const rivals = this.#rivals();
    if (rivals instanceof Unknown) return rivals.failed || this.#own.length > 0 ? undefined : rivals.message;
    const sitting = !this.services.namespaces && this.#own.some((lease) => lease.held);
    this.#cede(new Set(sitting ? rivals.map(({ namespace }) => namespace) : []));
    const [rival] = sitting ? [] : rivals;
    if (rival) this.#overlapped = true;
    return (
      rival && `${rival.holder} holds the Lease ${rival.namespace}/${this.#name}, whose scope overlaps ours.`
    );
  }

  /** Live Leases of another scope. Without the right to see them, we cannot tell. */
  #rivals(): Claim[] | Unknown {
    const { namespaces, cache, store } = this.services;
    const ours = namespaces ?? [CLUSTER_LEASE_NAMESPACE];
    const others = claimsNamed(this.#name, namespaces && CLUSTER_LEASE_NAMESPACE);
    try {
      return new Reading({ cache, namespaces: undefined }, this.#edges, 0)
        .list(others)
        .filter((claim) => !ours.includes(claim.namespace) && claim.holder !== identityOf(store))
        .filter((claim) => this.#expiry.remainingMs(claim) > 0);
    } catch (error) {
      if (error instanceof Unknown) return error;
      throw error;
    }
  }

  #cede(namespaces: Set<string>): void {
    const before = this.ceded;
    this.ceded = namespaces;
    for (const namespace of [...namespaces].filter((one) => !before.has(one))) {
      this.services.log.warn("leaving a namespace to the process that holds its Lease", {
        machine: this.workflow.name,
        namespace,
      });
    }
    if ([...before].every((namespace) => namespaces.has(namespace))) return;
    this.listener.interrupted();
    this.listener.elected();
  }

  /** While they cannot be read, the last known ones stand. */
  #readSharedLeases(): string | undefined {
    try {
      const reading = new Reading(this.services, this.#edges, this.services.clock.now());
      const old = this.#shared ?? new Map<string, Lease>();
      const wanted = (this.workflow.sharedLeases?.(reading) ?? []).map((terms) => {
        const label = `${terms.namespace}/${terms.name}`;
        const taken = (before: Claim | undefined): void => {
          if (before?.holder !== terms.holder) this.listener.interrupted();
        };
        return [label, old.get(label) ?? new Lease(this.services, terms, this, taken)] as const;
      });
      this.#shared = new Map(wanted);
      for (const [label, lease] of old) if (!this.#shared.has(label)) void lease.resign(false);
      return undefined;
    } catch (error) {
      if (error instanceof UserError) this.services.refuse(error);
      return error instanceof Unknown && this.#shared ? undefined : messageOf(error);
    }
  }
}

/** The id lives in the state file, which one process holds at a time: a restart resumes without waiting. */
function identityOf(store: Store): string {
  const id = store.fact("holder") ?? randomUUID();
  if (store.fact("holder") === undefined) store.setFact("holder", id);
  return `${hostname()}_${id}`;
}
