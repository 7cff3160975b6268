import { numberAt, stringAt } from "../../json/narrow.ts";
import type { Clock } from "../../time/clock.ts";
import { source, type Source } from "../define/source.ts";

export const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };

/** Clocks differ, but not by this much: a Lease that ran out longer ago need not be watched to run out again. */
const LONGEST_SKEW_MS = 300_000;

/** What a Lease says. */
export interface Claim {
  namespace: string;
  holder: string;
  renewTime: string;
  durationMs: number;
  transitions: number;
  uid: string;
}

const claims = source({
  kind: LEASE,
  select: ({ metadata, spec }): Claim => ({
    namespace: metadata.namespace ?? "",
    holder: stringAt(spec, "holderIdentity") ?? "",
    renewTime: stringAt(spec, "renewTime") ?? "",
    durationMs: (numberAt(spec, "leaseDurationSeconds") ?? 0) * 1000,
    transitions: numberAt(spec, "leaseTransitions") ?? 0,
    uid: metadata.uid,
  }),
});

/** The Leases of one name, in one namespace or in all. */
export function claimsNamed(name: string, namespace?: string): Source<Claim> {
  return { ...claims, name, namespace };
}

/** Judges claims by how long they have gone unrenewed on our own monotonic clock, not by their holder's. */
export class Expiry {
  readonly #at = new WeakMap<Claim, number>();

  constructor(private readonly clock: Clock) {}

  /** The cache gives the same object for as long as a Lease is unchanged. */
  remainingMs(claim: Claim): number {
    if (!claim.holder) return 0;
    const abandoned = this.clock.now() > Date.parse(claim.renewTime) + claim.durationMs + LONGEST_SKEW_MS;
    const at = this.#at.get(claim) ?? this.clock.monotonic() + (abandoned ? 0 : claim.durationMs);
    this.#at.set(claim, at);
    return Math.max(at - this.clock.monotonic(), 0);
  }
}
