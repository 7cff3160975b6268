import { sameJson } from "../../json/compare.ts";
import { describe } from "../../kube/objects.ts";
import type { ActorRecord, EffectRecord, Trigger } from "../../store/records.ts";
import type { Actor } from "./actor.ts";

/** Bounds on what one step lists. */
const MOST_TRIGGERS = 8;
const MOST_EFFECTS = 32;

export type Standing = Pick<
  ActorRecord,
  "state" | "reason" | "blocker" | "memory" | "ledger" | "paused" | "retired"
>;

/** An actor's stored record and its history. It saves only what has changed. */
export class Journal {
  #triggers: Trigger[] = [];
  #effects: EffectRecord[] = [];

  constructor(
    private readonly actor: Actor,
    public record: ActorRecord,
    private stored: boolean,
  ) {}

  triggered(trigger: Trigger): void {
    if (this.#triggers.length >= MOST_TRIGGERS) this.#triggers.shift();
    if (!sameJson(trigger, this.#triggers.at(-1))) this.#triggers.push(trigger);
  }

  attempted(effect: EffectRecord): void {
    if (this.#effects.length < MOST_EFFECTS) this.#effects.push(effect);
  }

  remember(memory: unknown): void {
    if (sameJson(memory, this.record.memory)) return;
    this.record = { ...this.record, memory };
    if (this.stored) this.actor.population.services.store.save(this.record);
  }

  /** Passing through `deciding` to the same state, for the same reason, is no step. */
  write(standing: Standing): void {
    const { services } = this.actor.population;
    const before = this.record;
    const [triggers, effects, at] = [this.#triggers, this.#effects, services.clock.now()];
    const moved = standing.state !== before.state;
    const { machine, key, object } = before;
    const record = {
      machine,
      key,
      object,
      uid: this.actor.uid,
      since: moved ? at : before.since,
      ...standing,
    };
    const stepped =
      moved || record.reason !== before.reason || record.paused !== before.paused || effects.length > 0;
    // What called for a write, with no change of state, belongs to the step that records the write.
    if (stepped || !this.actor.outbox.queued) [this.#triggers, this.#effects] = [[], []];
    if (!stepped && sameJson(record, before)) return;
    this.record = record;
    // An actor that started only to find nothing to do leaves no trace.
    if (!this.stored && record.retired !== undefined && effects.length === 0) return;
    this.stored = true;
    const step = stepped
      ? { at, from: before.state, to: record.state, reason: record.reason, triggers, effects }
      : undefined;
    services.store.save(record, step);
    if (!sameJson(record.memory, before.memory)) services.store.commitBeforeNextWrite();
    if (!step) return;
    services.stepped(this.actor, step);
    for (const { name, status, message } of effects) {
      if (message === undefined || status === 409) continue;
      services.log.warn("effect failed", {
        machine: record.machine,
        object: describe(record.object),
        effect: name,
        error: message,
      });
    }
  }
}
