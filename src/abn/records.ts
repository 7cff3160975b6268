import { createHash } from "node:crypto";
import type { Statement } from "better-sqlite3";
import type { Database } from "../store/sqlite.ts";

const KEPT_MS = 24 * 3_600_000;
/** Of each table. Iter8's chart gives all replicas 50 MiB between them. */
const MOST_ROWS = 50_000;
const PRUNE_EVERY = 500;

/** A version whose signature changes starts from nothing. */
export interface VersionKey {
  application: string;
  version: number;
  signature: string;
}

export interface MetricSummary {
  name: string;
  count: number;
  users: number;
  mean: number;
  min: number;
  max: number;
}

type Entry = VersionKey & { user: Buffer; at: number };
type Recent = VersionKey & { since: number };

const RECENT = "application = @application AND version = @version AND signature = @signature AND at > @since";

/** Users and metrics of the last 24 hours, in SQLite. */
export class Records {
  readonly #addUser: Statement<[Entry]>;
  readonly #addMetric: Statement<[Entry & { name: string; value: number }]>;
  readonly #users: Statement<[Recent], { users: number }>;
  readonly #metrics: Statement<[Recent], MetricSummary>;
  readonly #prune: Statement<[{ since: number; most: number }]>[];
  #writes = 0;

  constructor(
    database: Database,
    private readonly now: () => number,
    private readonly mostRows = MOST_ROWS,
  ) {
    const version = "NULL, @application, @version, @signature";
    this.#addUser = database.prepare(`INSERT OR REPLACE INTO abn_users VALUES (${version}, @user, @at)`);
    this.#addMetric = database.prepare(
      `INSERT INTO abn_metrics VALUES (${version}, @name, @user, @value, @at)`,
    );
    this.#users = database.prepare(`SELECT count(*) AS users FROM abn_users WHERE ${RECENT}`);
    this.#metrics = database.prepare(`
      SELECT name, count(*) AS count, count(DISTINCT user) AS users, avg(value) AS mean, min(value) AS min,
        max(value) AS max FROM abn_metrics WHERE ${RECENT} GROUP BY name ORDER BY name`);
    this.#prune = ["abn_users", "abn_metrics"].map((table) =>
      database.prepare(`
        DELETE FROM ${table}
        WHERE at <= @since OR id <= (SELECT id FROM ${table} ORDER BY id DESC LIMIT 1 OFFSET @most)`),
    );
  }

  add(key: VersionKey, user: string, metric?: { name: string; value: number }): void {
    const entry = {
      ...key,
      user: createHash("sha256").update(user).digest().subarray(0, 12),
      at: this.now(),
    };
    if (this.#writes++ % PRUNE_EVERY === 0)
      for (const prune of this.#prune) prune.run({ since: entry.at - KEPT_MS, most: this.mostRows });
    this.#addUser.run(entry);
    if (metric) this.#addMetric.run({ ...entry, ...metric });
  }

  summary(key: VersionKey): { users: number; metrics: MetricSummary[] } {
    const recent = { ...key, since: this.now() - KEPT_MS };
    return { users: this.#users.get(recent)?.users ?? 0, metrics: this.#metrics.all(recent) };
  }
}
