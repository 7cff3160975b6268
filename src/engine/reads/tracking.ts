// The dependency graph: readers on one side, the keys of topics on the other.
import type { ObjectKey } from "../../kube/objects.ts";
import type { Trigger } from "../../store/records.ts";

export interface Reader {
  /** `fresh` marks a change that has just happened, as against one found by a list. */
  wake(trigger: Trigger, fresh: boolean): void;
}

/** What a key stands for, for the inspector. */
export interface Dependency {
  label: string;
  object?: ObjectKey;
}

export interface Cell {
  topic: Topic;
  key: string;
  readers: Set<Reader>;
}

/** Something that can be read by key. A key has a cell only while it has readers. */
export abstract class Topic {
  readonly cells = new Map<string, Cell>();

  abstract describe(key: string): Dependency;

  /** The last reader of a key has gone. */
  released(_key: string): void {}

  wake(key: string, trigger: Trigger, fresh = false): void {
    for (const reader of this.cells.get(key)?.readers ?? []) reader.wake(trigger, fresh);
  }
}

/** What one reader read the last time. Each pass replaces the edges of the one before. */
export class Edges {
  cells: readonly Cell[] = [];
  #next: Set<Cell> | undefined;

  constructor(private readonly reader: Reader) {}

  add(topic: Topic, key: string): void {
    let cell = topic.cells.get(key);
    if (!cell) topic.cells.set(key, (cell = { topic, key, readers: new Set() }));
    const next = (this.#next ??= new Set());
    // Most passes read what the last one did, in the same order, and a cell may have thousands of readers.
    if (cell !== this.cells[next.size] && !next.has(cell)) cell.readers.add(this.reader);
    next.add(cell);
  }

  /** Ends a pass. A pass that was cut short keeps the old edges too, so that the watches behind them stay open. */
  commit({ partial = false } = {}): void {
    const next = this.#next ?? new Set();
    for (const cell of this.cells) {
      if (partial) next.add(cell);
      if (next.has(cell)) continue;
      cell.readers.delete(this.reader);
      if (cell.readers.size > 0) continue;
      cell.topic.cells.delete(cell.key);
      cell.topic.released(cell.key);
    }
    this.cells = [...next];
    this.#next = undefined;
  }
}
