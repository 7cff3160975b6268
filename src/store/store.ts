import type { Statement } from "better-sqlite3";
import { messageOf } from "../json/narrow.ts";
import { silentLog, type Log } from "../log/log.ts";
import { systemClock, type Cancel, type Clock } from "../time/clock.ts";
import { CLUSTER_FACT, type ClusterMark } from "./fitness.ts";
import { IN_MEMORY, openStateFile, problemOf, type StateFile } from "./open.ts";
import type { ActorRecord, Step } from "./records.ts";
import { actorRecord, actorRow, stepRecord, stepRow, type ActorRow, type StepRow } from "./rows.ts";
import { sqliteCode, type Database } from "./sqlite.ts";

const COMMIT_DELAY_MS = 100;
const HISTORY_ROWS = 200_000;
const STEPS_PER_ACTOR = 500;
/** History is cut back to its bounds each time this many rows have been added. */
const PRUNE_EVERY = 1000;
/** A retired actor's memory may still name things to clean up. */
const RETIRED_KEPT_MS = 24 * 3_600_000;
/** Under heavy churn a day is too long: of those whose history has gone, only this share of `historyRows` stay. */
const RETIRED_SHARE = 0.1;
/** While commits fail: how often one is tried, and how much waits for it in memory. */
const RETRY_MS = 5000;
const WAITING_STEPS_PER_ACTOR = 10;
const WAITING_RETIRED = 10_000;
const DISK_TROUBLE = /^(SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT)/;

export interface StoreOptions {
  cluster?: ClusterMark;
  /** If the disk is too full to open the file, keeps state in memory instead of throwing. */
  orMemory?: boolean;
  historyRows?: number;
  clock?: Clock;
  log?: Log;
}

interface Pending {
  record: ActorRecord;
  steps: Step[];
}

/** Actors and their history. Saves are grouped into one commit, made shortly or when `commit` is called. */
export class Store {
  readonly database: Database;
  readonly #file: StateFile;
  readonly #sql: Statements;
  readonly #options: Required<Pick<StoreOptions, "historyRows" | "clock" | "log">>;
  readonly #write: () => void;
  readonly #pending = new Map<string, Pending>();
  readonly #grown = new Set<number>();
  readonly #facts: Map<string, string>;
  /** Why state is kept in memory, though a file was asked for. */
  #unopened: string | undefined;
  /** Why the last commit failed. What it held is kept for the next. */
  #failure: string | undefined;
  /** Why a record could not be read since the last commit. Commits go on. */
  #damage: string | undefined;
  #factsChanged = false;
  #added = 0;
  #urgent = false;
  #cancelCommit: Cancel | undefined;

  constructor(
    path: string,
    {
      cluster,
      orMemory = false,
      historyRows = HISTORY_ROWS,
      clock = systemClock,
      log = silentLog,
    }: StoreOptions = {},
  ) {
    this.#options = { historyRows, clock, log };
    this.#file = this.#open(path, cluster, orMemory);
    this.database = this.#file.database;
    this.#sql = prepare(this.database);
    this.#facts = new Map(this.#sql.facts.all().map(({ name, value }) => [name, value]));
    this.#write = this.database.transaction(() => this.#writePending());
    if (cluster) this.setFact(CLUSTER_FACT + cluster.name, cluster.uid);
  }

  /** What is wrong with the file. */
  get problem(): string | undefined {
    return this.#unopened ?? this.#failure ?? this.#damage;
  }

  fact(name: string): string | undefined {
    return this.#facts.get(name);
  }

  /** Commits at once, together with everything saved before it. */
  setFact(name: string, value: string): void {
    this.#facts.set(name, value);
    this.#factsChanged = true;
    this.commit();
  }

  /** The actors of a machine that have not retired. */
  living(machine: string): ActorRecord[] {
    return this.#sql.living.all(machine).map(actorRecord);
  }

  find(machine: string, key: string): ActorRecord | undefined {
    const pending = this.#pending.get(`${machine} ${key}`);
    if (pending) return pending.record;
    try {
      const row = this.#sql.find.get(machine, key);
      return row && actorRecord(row);
    } catch (error) {
      // The file was damaged after it was opened. An actor can start without its record.
      if (!this.#damage) this.#options.log.error("cannot read the state file", { error: problemOf(error) });
      this.#damage = problemOf(error);
      return undefined;
    }
  }

  /** An actor's history, oldest first. */
  steps(machine: string, key: string): Step[] {
    this.commit();
    return this.#sql.steps.all(machine, key).map(stepRecord);
  }

  save(record: ActorRecord, step?: Step): void {
    const id = `${record.machine} ${record.key}`;
    const steps = this.#pending.get(id)?.steps ?? [];
    if (step && steps.push(step) > STEPS_PER_ACTOR) steps.shift();
    this.#pending.set(id, { record, steps });
    this.#cancelCommit ??= this.#options.clock.after(COMMIT_DELAY_MS, () => this.commit());
  }

  /** Marks what has been saved as something that the next write to the cluster relies on. */
  commitBeforeNextWrite(): void {
    this.#urgent = true;
  }

  commitIfUrgent(): void {
    if (this.#urgent && !this.#failure) this.commit();
  }

  /** Never throws: the cluster is the truth, so a failing disk must not stop the controllers. */
  commit(): void {
    this.#cancelCommit?.();
    this.#cancelCommit = undefined;
    this.#urgent = false;
    if (this.#pending.size === 0 && !this.#factsChanged) return;
    try {
      this.#write();
      this.#pending.clear();
      this.#factsChanged = false;
      if (this.#failure) this.#options.log.info("the state file is written again");
      this.#failure = this.#damage = undefined;
    } catch (error) {
      if (!this.#failure) this.#options.log.error("cannot write the state file", { error: problemOf(error) });
      this.#failure = problemOf(error);
      this.#shed();
      this.#cancelCommit = this.#options.clock.after(RETRY_MS, () => this.commit());
    }
  }

  close(): void {
    this.commit();
    this.#cancelCommit?.();
    this.#file.close();
  }

  #open(path: string, cluster: ClusterMark | undefined, orMemory: boolean): StateFile {
    const { log } = this.#options;
    try {
      return openStateFile(path, { cluster, log });
    } catch (error) {
      const cause = error instanceof Error ? error.cause : undefined;
      if (!orMemory || !DISK_TROUBLE.test(sqliteCode(cause))) throw error;
      this.#unopened = problemOf(cause);
      log.error("state is kept in memory until the next start", { path, error: this.#unopened });
      return openStateFile(IN_MEMORY);
    }
  }

  /** An actor whose end is never stored is only finalized once more, after the next start. */
  #shed(): void {
    for (const { steps } of this.#pending.values()) steps.splice(0, steps.length - WAITING_STEPS_PER_ACTOR);
    const retired = [...this.#pending].filter(([, { record }]) => record.retired !== undefined);
    for (const [id] of retired.slice(0, -WAITING_RETIRED)) this.#pending.delete(id);
  }

  #writePending(): void {
    for (const [name, value] of this.#factsChanged ? this.#facts : []) this.#sql.setFact.run(name, value);
    for (const { record, steps } of this.#pending.values()) {
      const actor = this.#sql.saveActor.get(this.#rowOf(record))?.id ?? 0;
      for (const step of steps) this.#sql.addStep.run({ actor, ...stepRow(step) });
      this.#grown.add(actor);
      this.#added += steps.length;
    }
    if (this.#added >= PRUNE_EVERY) this.#prune();
  }

  /** One record that JSON cannot hold would otherwise fail every commit from now on. */
  #rowOf(record: ActorRecord): ActorRow {
    try {
      return actorRow(record);
    } catch (error) {
      this.#options.log.error("memory is not plain JSON, and is not stored", {
        machine: record.machine,
        name: record.object.name,
        error: messageOf(error),
      });
      return actorRow({ ...record, memory: undefined, blocker: undefined });
    }
  }

  #prune(): void {
    // Per actor first, so that one flapping object does not push out everyone else's history.
    for (const actor of this.#grown) this.#sql.pruneActor.run({ actor, kept: STEPS_PER_ACTOR });
    this.#sql.pruneHistory.run(this.#options.historyRows);
    this.#sql.pruneRetired.run({
      before: this.#options.clock.now() - RETIRED_KEPT_MS,
      kept: Math.ceil(this.#options.historyRows * RETIRED_SHARE),
    });
    this.#grown.clear();
    this.#added = 0;
  }
}

interface Statements {
  facts: Statement<[], { name: string; value: string }>;
  setFact: Statement<[string, string]>;
  living: Statement<[string], ActorRow>;
  find: Statement<[string, string], ActorRow>;
  steps: Statement<[string, string], StepRow>;
  saveActor: Statement<[ActorRow], { id: number }>;
  addStep: Statement<[StepRow & { actor: number }]>;
  pruneActor: Statement<[{ actor: number; kept: number }]>;
  pruneHistory: Statement<[number]>;
  pruneRetired: Statement<[{ before: number; kept: number }]>;
}

function prepare(database: Database): Statements {
  return {
    facts: database.prepare("SELECT * FROM facts"),
    setFact: database.prepare("INSERT OR REPLACE INTO facts VALUES (?, ?)"),
    living: database.prepare("SELECT * FROM actors WHERE machine = ? AND retired IS NULL"),
    find: database.prepare("SELECT * FROM actors WHERE machine = ? AND key = ?"),
    steps: database.prepare(`
      SELECT * FROM history WHERE actor = (SELECT id FROM actors WHERE machine = ? AND key = ?) ORDER BY id`),
    saveActor: database.prepare(`
      INSERT INTO actors VALUES (NULL, @machine, @key, @api_group, @kind, @namespace, @name, @uid,
        @state, @since, @reason, @blocker, @memory, @ledger, @paused, @retired)
      ON CONFLICT (machine, key) DO UPDATE SET uid = @uid, state = @state, since = @since, reason = @reason,
        blocker = @blocker, memory = @memory, ledger = @ledger, paused = @paused, retired = @retired
      RETURNING id`),
    addStep: database.prepare(`
      INSERT INTO history VALUES (NULL, @actor, @at, @from_state, @to_state, @reason, @triggers, @effects)`),
    pruneActor: database.prepare(`
      DELETE FROM history WHERE actor = @actor
        AND id <= (SELECT id FROM history WHERE actor = @actor ORDER BY id DESC LIMIT 1 OFFSET @kept)`),
    pruneHistory: database.prepare(`
      DELETE FROM history WHERE id IN
        (SELECT id FROM history ORDER BY id LIMIT max(0, (SELECT count(*) FROM history) - ?))`),
    pruneRetired: database.prepare(`
      WITH bare AS (
        SELECT id, retired, memory IS NOT NULL AND retired >= @before AS useful FROM actors
        WHERE retired IS NOT NULL AND NOT EXISTS (SELECT 1 FROM history WHERE actor = actors.id))
      DELETE FROM actors WHERE id IN (SELECT id FROM bare)
        AND id NOT IN (SELECT id FROM bare WHERE useful ORDER BY retired DESC LIMIT @kept)`),
  };
}
