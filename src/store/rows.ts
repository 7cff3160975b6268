// The mapping between records and the columns of migrations/.
import type { ActorRecord, Step } from "./records.ts";

export interface ActorRow {
  machine: string;
  key: string;
  api_group: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
  state: string;
  since: number;
  reason: string;
  blocker: string | null;
  memory: string | null;
  ledger: string | null;
  paused: number;
  retired: number | null;
}

export interface StepRow {
  at: number;
  from_state: string;
  to_state: string;
  reason: string;
  triggers: string;
  effects: string;
}

const json = (value: unknown): string | null => JSON.stringify(value) ?? null;

export function actorRow(record: ActorRecord): ActorRow {
  const { machine, key, object, uid, state, since, reason, blocker, memory, ledger, retired = null } = record;
  const { group: api_group, kind, namespace = "", name } = object;
  const documents = { blocker: json(blocker), memory: json(memory), ledger: json(ledger) };
  const standing = { state, since, reason, paused: record.paused ? 1 : 0, retired };
  return { machine, key, api_group, kind, namespace, name, uid, ...standing, ...documents };
}

export function actorRecord(row: ActorRow): ActorRecord {
  const { machine, key, api_group: group, kind, namespace, name, uid, state, since, reason } = row;
  return {
    machine,
    key,
    object: { group, kind, namespace: namespace || undefined, name },
    uid,
    state,
    since,
    reason,
    blocker: row.blocker === null ? undefined : JSON.parse(row.blocker),
    memory: row.memory === null ? undefined : JSON.parse(row.memory),
    ledger: row.ledger === null ? undefined : JSON.parse(row.ledger),
    paused: row.paused ? true : undefined,
    retired: row.retired ?? undefined,
  };
}

export function stepRow({ at, from, to, reason, triggers, effects }: Step): StepRow {
  const documents = { triggers: JSON.stringify(triggers), effects: JSON.stringify(effects) };
  return { at, from_state: from, to_state: to, reason, ...documents };
}

export function stepRecord({ at, from_state: from, to_state: to, reason, triggers, effects }: StepRow): Step {
  return { at, from, to, reason, triggers: JSON.parse(triggers), effects: JSON.parse(effects) };
}
