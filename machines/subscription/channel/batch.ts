import { stringAt } from "watchkeeper";
import type { Note, Owned } from "./memory.ts";

/** One difference between the list and the intents. An `entry` of `null` is a removal. */
export interface Change {
  uid: string;
  entry: unknown;
  setback?: Owned["setback"];
}

export interface Write {
  subscribers: unknown[];
  note: Note;
}

/**
 * The changes to send next. Those that were never refused go together. Once refused, removals go as a group and
 * each put alone, so that one bad entry blocks no other.
 */
export function nextBatch(changes: Change[], isDue: (time: number) => boolean): Change[] {
  const due = changes.filter(({ setback }) => setback?.isolated && isDue(setback.retryAt));
  const oldestFirst = due.toSorted((a, b) => (a.setback?.retryAt ?? 0) - (b.setback?.retryAt ?? 0));
  const batches = [
    due.filter(({ entry }) => entry === null),
    changes.filter(({ setback }) => !setback?.isolated),
    oldestFirst.slice(0, 1),
  ];
  return batches.find((batch) => batch.length > 0) ?? [];
}

/** A put replaces in place or appends, a removal closes the gap, and every other entry stays as it is. */
export function writeOf(entries: unknown[], batch: Change[], unconfirmed: string[]): Write {
  const changed = new Map<string | undefined, unknown>(batch.map(({ uid, entry }) => [uid, entry]));
  const placed = new Set<string | undefined>();
  const subscribers = entries.flatMap((entry) => {
    const uid = stringAt(entry, "uid");
    if (!changed.has(uid)) return [entry];
    const replacement = placed.has(uid) ? null : changed.get(uid);
    placed.add(uid);
    return replacement === null ? [] : [replacement];
  });
  const puts = batch.filter(({ entry }) => entry !== null);
  const removals = batch.filter(({ entry }) => entry === null);
  return {
    subscribers: [...subscribers, ...puts.filter(({ uid }) => !placed.has(uid)).map(({ entry }) => entry)],
    note: {
      puts: puts.map(({ uid }) => uid),
      removes: [...removals.map(({ uid }) => uid), ...unconfirmed],
      rewrites: puts.map(({ uid }) => uid).filter((uid) => placed.has(uid)),
    },
  };
}
