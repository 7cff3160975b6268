import { existsSync } from "node:fs";
import type { Statement } from "better-sqlite3";
import { messageOf } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { formatOf } from "./open.ts";
import type { ActorRecord, Step } from "./records.ts";
import { actorRecord, stepRecord, type ActorRow, type StepRow } from "./rows.ts";
import { openSqlite, type Database } from "./sqlite.ts";

/** A search of retired actors gives the newest this many. */
const MOST_RETIRED = 2000;
/** How far back to look for recent transitions. */
const RECENT_ROWS = 5000;

/** A controller's memory is its own, and is never read from here. */
const ACTOR = `machine, key, api_group, kind, namespace, name, uid, state, since, reason, blocker, ledger,
  paused, retired, NULL AS memory`;

export type NumberedStep = Step & { id: number };
type NumberedRow = StepRow & { id: number };

/** Questions about a state file. It writes nothing and takes no lock, so a daemon may be using the file. */
export class StateReader {
  readonly #sql: Statements;
  #living: { version: number | undefined; records: ActorRecord[] } | undefined;

  constructor(readonly database: Database) {
    this.#sql = prepare(database);
  }

  static open(path: string): StateReader {
    if (!existsSync(path)) throw new UserError(`There is no state file at ${path}.`);
    let database: Database | undefined;
    try {
      database = openSqlite(path, { readonly: true, timeout: 1000 });
      if (formatOf(database, path) === 0) throw new UserError(`${path} is empty: nothing has used it yet.`);
      return new StateReader(database);
    } catch (error) {
      database?.close();
      if (error instanceof UserError) throw error;
      throw new UserError(`Cannot read the state file ${path}: ${messageOf(error)}.`, { cause: error });
    }
  }

  /** The facts whose names start with a prefix, by the rest of their names. */
  facts(prefix: string): [name: string, value: string][] {
    const facts = this.#sql.facts.all().filter(({ name }) => name.startsWith(prefix));
    return facts.map(({ name, value }) => [name.slice(prefix.length), value]);
  }

  /** Read again only when another connection has committed. */
  living(): ActorRecord[] {
    const version = this.#sql.version.get()?.data_version;
    if (!this.#living || this.#living.version !== version)
      this.#living = { version, records: this.#sql.living.all().map(actorRecord) };
    return this.#living.records;
  }

  /** Those of one name, or else those of a machine and a namespace whose `namespace/name` holds a text. */
  retired(query: { name?: string; machine?: string; namespace?: string; search?: string }): ActorRecord[] {
    const { name, machine = null, namespace = null, search = "" } = query;
    const rows =
      name === undefined
        ? this.#sql.retired.all({ machine, namespace, search })
        : this.#sql.retiredNamed.all(name);
    return rows.map(actorRecord);
  }

  countRetired(namespace?: string): number {
    return this.#sql.countRetired.get({ namespace: namespace ?? null })?.count ?? 0;
  }

  find(machine: string, key: string): ActorRecord | undefined {
    const row = this.#sql.find.get(machine, key);
    return row && actorRecord(row);
  }

  /** An actor's last steps, newest first. */
  steps(machine: string, key: string, limit: number): NumberedStep[] {
    return this.#sql.steps.all(machine, key, limit).map(numbered);
  }

  /** The last steps of all actors, or of a namespace's, that changed a state, newest first. */
  recent(limit: number, namespace?: string): { record: ActorRecord; step: NumberedStep }[] {
    const steps = this.#sql.recent.all({ limit, namespace: namespace ?? null }).flatMap((row) => {
      const record = this.find(row.machine, row.key);
      return record ? [{ record, step: numbered(row) }] : [];
    });
    // A commit groups its rows by actor.
    return steps.sort((a, b) => b.step.at - a.step.at);
  }
}

function numbered(row: NumberedRow): NumberedStep {
  return { id: row.id, ...stepRecord(row) };
}

interface Statements {
  facts: Statement<[], { name: string; value: string }>;
  version: Statement<[], { data_version: number }>;
  living: Statement<[], ActorRow>;
  retired: Statement<[{ machine: string | null; namespace: string | null; search: string }], ActorRow>;
  retiredNamed: Statement<[string], ActorRow>;
  countRetired: Statement<[{ namespace: string | null }], { count: number }>;
  find: Statement<[string, string], ActorRow>;
  steps: Statement<[string, string, number], NumberedRow>;
  recent: Statement<
    [{ limit: number; namespace: string | null }],
    Pick<ActorRow, "machine" | "key"> & NumberedRow
  >;
}

function prepare(database: Database): Statements {
  const newest = `ORDER BY retired DESC LIMIT ${MOST_RETIRED}`;
  return {
    facts: database.prepare("SELECT * FROM facts"),
    version: database.prepare("PRAGMA data_version"),
    living: database.prepare(`SELECT ${ACTOR} FROM actors WHERE retired IS NULL`),
    retired: database.prepare(`
      SELECT ${ACTOR} FROM actors
      WHERE retired IS NOT NULL AND machine = ifnull(@machine, machine) AND namespace = ifnull(@namespace, namespace)
        AND instr(lower(namespace || '/' || name), @search) ${newest}`),
    retiredNamed: database.prepare(`
      SELECT ${ACTOR} FROM actors INDEXED BY actors_by_name WHERE retired IS NOT NULL AND name = ? ${newest}`),
    countRetired: database.prepare(`
      SELECT count(*) AS count FROM actors
      WHERE retired IS NOT NULL AND (@namespace IS NULL OR namespace = @namespace)`),
    find: database.prepare(`SELECT ${ACTOR} FROM actors WHERE machine = ? AND key = ?`),
    steps: database.prepare(`
      SELECT * FROM history WHERE actor = (SELECT id FROM actors WHERE machine = ? AND key = ?)
      ORDER BY id DESC LIMIT ?`),
    recent: database.prepare(`
      SELECT machine, key, history.* FROM history CROSS JOIN actors ON actors.id = history.actor
      WHERE history.id > (SELECT max(id) FROM history) - ${RECENT_ROWS} AND from_state <> to_state
        AND namespace = ifnull(@namespace, namespace)
      ORDER BY history.id DESC LIMIT @limit`),
  };
}
