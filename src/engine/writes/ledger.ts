import { z } from "zod";
import { fingerprint } from "../../json/fingerprint.ts";
import { describe, isOlder, keyOf, keyText, type ObjectKey } from "../../kube/objects.ts";
import type { Trigger } from "../../store/records.ts";
import { backoff } from "../../time/backoff.ts";
import type { Clock } from "../../time/clock.ts";
import { isRead, type Effect, type Failure, type NamedEffect, type Outcome } from "../define/effects.ts";
import type { Sighting } from "../reads/cache.ts";
import { concernsSecret, managerOf } from "./executor.ts";

/** An effect that is needed again this often, this soon, is being undone, and is slowed down. */
const FREE_REPEATS = 3;
const REPEAT_WINDOW_MS = 60_000;
/** Conflicts are routine, until one effect has met this many in a row. */
const SILENT_CONFLICTS = 8;

const failureSchema = z.object({
  name: z.string(),
  target: z
    .object({ apiVersion: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() })
    .optional(),
  status: z.number(),
  message: z.string(),
  refused: z.boolean(),
  since: z.number(),
  retryAt: z.number(),
});

export const storedAttempts = z.array(
  z.object({ slot: z.string(), print: z.string(), failures: z.number(), failure: failureSchema }),
);
type StoredAttempts = z.infer<typeof storedAttempts>;

/** The last attempt by one named effect on one target. */
interface Attempt {
  print: string;
  at: number;
  notBefore: number;
  failures: number;
  failure?: Failure;
  conflicts: number;
  repeats: number;
  /** Set by a success, for as long as the effect is still wanted: the version that it left, if any. */
  left?: { version: string | undefined };
  /** Who changed the target after us. */
  rivals?: string[];
  manager?: string;
  secret?: boolean;
}

export interface Plan {
  due: NamedEffect[];
  /** When something that is held back now will be due. */
  nextAt: number;
  /** Why a wanted effect is not being sent. */
  obstacle?: string;
}

/** What an actor has tried, and so which of its effects may be sent now. */
export class Ledger {
  readonly #attempts = new Map<string, Attempt>();

  constructor(
    private readonly clock: Clock,
    stored: StoredAttempts = [],
  ) {
    for (const { slot, print, failures, failure } of stored) {
      this.#attempts.set(slot, {
        print,
        at: 0,
        notBefore: failure.retryAt,
        failures,
        failure,
        conflicts: 0,
        repeats: 0,
      });
    }
  }

  get failures(): Failure[] {
    return [...this.#attempts.values()].flatMap(({ failure }) => failure ?? []);
  }

  get rivals(): string[] {
    return [...new Set([...this.#attempts.values()].flatMap(({ rivals = [] }) => rivals))].toSorted();
  }

  /** The failures, so that a restart keeps their retry times. The hash of a Secret's values is not stored. */
  stored(): StoredAttempts {
    return [...this.#attempts].flatMap(([slot, { print, failures, failure, secret }]) =>
      failure ? [{ slot, print: secret ? "" : print, failures, failure }] : [],
    );
  }

  /** The identical effect waits for its backoff, or after a success for its target to change. Any other is due. */
  plan(wanted: NamedEffect[], sight: (target: ObjectKey) => Sighting): Plan {
    const plan: Plan = { due: [], nextAt: Infinity };
    const taken = new Set<string>();
    for (const candidate of wanted) {
      const { name, effect } = candidate;
      const slot = slotOf(candidate);
      // Two writes to one target go in turn. Together, one would conflict, and each would erase the other's backoff.
      if (taken.has(slot)) continue;
      taken.add(slot);
      const attempt = this.#attempts.get(slot);
      if (attempt?.failure) plan.obstacle ??= `${name} failed: ${attempt.failure.message}`;
      if (!attempt || attempt.print !== printOf(effect)) {
        plan.due.push(candidate);
      } else if (attempt.left && !hasMoved(effect, attempt.left.version, sight)) {
        continue;
      } else if (this.clock.now() >= attempt.notBefore) {
        plan.due.push(candidate);
      } else {
        plan.nextAt = Math.min(plan.nextAt, attempt.notBefore);
        if (attempt.repeats >= FREE_REPEATS) plan.obstacle ??= fightOver(effect, attempt);
      }
    }
    return plan;
  }

  /** Forgets what is no longer wanted. Returns when a failure ends by this, which is a change of input. */
  sweep(wanted: NamedEffect[]): number {
    const slots = new Set(wanted.map(slotOf));
    const now = this.clock.now();
    let nextAt = Infinity;
    for (const [slot, attempt] of this.#attempts) {
      if (slots.has(slot)) continue;
      attempt.left = undefined;
      if (attempt.failure) nextAt = Math.min(nextAt, attempt.notBefore);
      if (now >= (attempt.failure ? attempt.notBefore : attempt.at + REPEAT_WINDOW_MS))
        this.#attempts.delete(slot);
    }
    return nextAt;
  }

  record(outcome: Outcome): void {
    const { name, effect, status } = outcome;
    const [slot, print, now] = [slotOf(outcome), printOf(effect), this.clock.now()];
    const last = this.#attempts.get(slot);
    const same = last?.print === print && now - last.at < REPEAT_WINDOW_MS ? last : undefined;
    const attempt: Attempt = {
      print,
      at: now,
      notBefore: 0,
      failures: 0,
      conflicts: 0,
      repeats: same?.repeats ?? 0,
    };
    this.#attempts.set(
      slot,
      Object.assign(attempt, {
        rivals: same?.rivals,
        manager: managerOf(effect),
        secret: concernsSecret(effect),
      }),
    );

    if (outcome.result === "done" || outcome.result === "gone") {
      attempt.left = {
        version: outcome.result === "done" ? outcome.object?.metadata.resourceVersion : undefined,
      };
      if (!isRead(effect) && ++attempt.repeats > FREE_REPEATS) {
        attempt.notBefore = now + backoff(attempt.repeats - FREE_REPEATS, this.clock.random());
      }
      return;
    }
    attempt.conflicts = outcome.result === "conflict" ? (same?.conflicts ?? 0) + 1 : 0;
    attempt.failures = last?.failures ?? 0;
    attempt.failure = last?.failure;
    if (outcome.result === "conflict" && attempt.conflicts <= SILENT_CONFLICTS) return;
    const { refused = false, retryAfterMs = 0 } = outcome.result === "failed" ? outcome : {};
    const retryAt = now + Math.max(backoff(++attempt.failures, this.clock.random()), retryAfterMs);
    const since = last?.failure?.since ?? now;
    attempt.failure = {
      name,
      target: effect.target,
      status,
      message: outcome.message,
      refused,
      since,
      retryAt,
    };
    attempt.notBefore = retryAt;
  }

  /** Notes who changed an object that we have written. */
  disturbed({ object, writers }: Trigger): void {
    if (!object || !writers || this.#attempts.size === 0) return;
    const target = ` ${keyText(object)}`;
    for (const [slot, attempt] of this.#attempts) {
      if (!slot.endsWith(target)) continue;
      const others = writers.filter((manager) => manager !== attempt.manager);
      attempt.rivals = [...new Set([...others, ...(attempt.rivals ?? [])])].slice(0, 4);
    }
  }

  /** Makes every wanted effect due now. */
  waive(): void {
    for (const attempt of this.#attempts.values()) Object.assign(attempt, { notBefore: 0, left: undefined });
  }
}

const prints = new WeakMap<Effect, string>();

export function printOf(effect: Effect): string {
  const print = prints.get(effect) ?? fingerprint(effect);
  prints.set(effect, print);
  return print;
}

function slotOf({ name, effect }: NamedEffect): string {
  if (!effect.target) return `${name} ${fingerprint({ ...effect, note: undefined })}`;
  return `${name} ${"subresource" in effect ? effect.subresource : effect.type} ${keyText(keyOf(effect.target))}`;
}

function hasMoved(
  { target }: Effect,
  left: string | undefined,
  sight: (target: ObjectKey) => Sighting,
): boolean {
  const seen = target && sight(keyOf(target));
  if (seen === undefined) return false;
  return typeof seen === "object" ? isOlder(left ?? "", seen.resourceVersion) : left !== undefined;
}

function fightOver(effect: Effect, { rivals = [] }: Attempt): string {
  const rival = rivals.join(" or ") || "another writer";
  return `${rival} keeps undoing our write${effect.target ? ` to ${describe(effect.target)}` : ""}, so it is repeated ever more slowly`;
}
