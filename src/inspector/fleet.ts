import { byteOrder } from "../json/canonical.ts";
import { keyText } from "../kube/objects.ts";
import type { ActorRecord } from "../store/records.ts";
import { historyStep, isStuck, summaryOf } from "./actors.ts";
import type { Cause, Fleet } from "./answers.ts";
import { healthOf } from "./health.ts";
import type { Subject } from "./subject.ts";

const MOST_CAUSES = 20;
const RECENT_TRANSITIONS = 10;

export function fleetOf(subject: Subject, namespace?: string): Fleet {
  const { source, engine } = subject;
  const inScope = ({ object }: ActorRecord): boolean =>
    namespace === undefined || object.namespace === namespace;
  const [living, reader] = [subject.living().filter(inScope), subject.reader()];
  const stuck = living.filter(isStuck);
  return {
    source,
    machines: countStates(machineNames(subject, living), living),
    stuck: stuck.length,
    retired: reader.countRetired(namespace),
    causes: causesOf(stuck),
    recent: reader
      .recent(RECENT_TRANSITIONS, namespace)
      .map(({ record, step }) => ({ actor: summaryOf(record), step: historyStep(step) })),
    health: engine && healthOf(engine),
  };
}

/** A machine that runs is listed even if it has no actor. A state file's rows are in no useful order. */
function machineNames({ engine }: Subject, records: ActorRecord[]): string[] {
  if (engine) return engine.populations.map(({ controller }) => controller.name);
  return [...new Set(records.map(({ machine }) => machine))].sort(byteOrder);
}

function countStates(names: string[], records: ActorRecord[]): Fleet["machines"] {
  const machines = new Map(names.map((name) => [name, new Map<string, number>()]));
  for (const { machine, state } of records) {
    const states = machines.get(machine) ?? new Map<string, number>();
    machines.set(machine, states.set(state, (states.get(state) ?? 0) + 1));
  }
  return Array.from(machines, ([name, states]) => ({
    name,
    total: [...states.values()].reduce((sum, count) => sum + count, 0),
    states: Object.fromEntries([...states].sort(([a], [b]) => byteOrder(a, b))),
  }));
}

function causesOf(stuck: ActorRecord[]): Cause[] {
  const groups = new Map<string, { count: number; oldest: ActorRecord }>();
  for (const record of stuck) {
    const { machine, state, blocker, paused } = record;
    const cause = paused ? machine : `${machine} ${state} ${blocker && keyText(blocker)}`;
    const { count = 0, oldest = record } = groups.get(cause) ?? {};
    groups.set(cause, { count: count + 1, oldest: record.since < oldest.since ? record : oldest });
  }
  return [...groups.values()]
    .sort((a, b) => b.count - a.count || a.oldest.since - b.oldest.since)
    .slice(0, MOST_CAUSES)
    .map(({ count, oldest }) => ({
      count,
      blocker: oldest.paused ? undefined : oldest.blocker,
      oldest: summaryOf(oldest),
    }));
}
