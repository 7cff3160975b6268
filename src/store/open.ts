import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../json/narrow.ts";
import { silentLog, type Log } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";
import { packageFile } from "../package.ts";
import { checkCluster, checkIntact, isDamage, setAside, Unfit, type ClusterMark } from "./fitness.ts";
import { openSqlite, sqliteCode, type Database } from "./sqlite.ts";

export const IN_MEMORY = ":memory:";

/** "WKPR": tells our files from other programs' databases. */
const APPLICATION_ID = 0x574b5052;
const APPLICATION_ID_OFFSET = 68;

const PROBLEMS: [code: RegExp, problem: string][] = [
  [/^SQLITE_BUSY/, "another process is using it"],
  [/^(SQLITE_READONLY|EROFS|EACCES)/, "this user may not write to it, or to its folder"],
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, "the disk is full"],
  [/^SQLITE_IOERR/, "the disk is full or failing"],
];

export interface StateFile {
  database: Database;
  close(): void;
}

export interface OpenOptions {
  cluster?: ClusterMark;
  log?: Log;
}

/**
 * Opens a state file for this process alone to write, at the newest format. Others may still read it.
 * A file of ours that is damaged, or is another cluster's, is set aside for a new one. Any other is left as it is.
 */
export function openStateFile(path: string, { cluster, log = silentLog }: OpenOptions = {}): StateFile {
  let lock: Lock | undefined;
  try {
    if (path !== IN_MEMORY) lock = takeLock(path);
    let database: Database;
    try {
      database = openFit(path, cluster);
    } catch (error) {
      if (!(error instanceof Unfit) && !isDamage(error)) throw error;
      if (!lock?.existed && !isStamped(path))
        throw new UserError(`${path} is not a state file. Give another with --state.`);
      const reason = error instanceof Unfit ? error.message : `it is damaged: ${messageOf(error)}`;
      log.warn("the state file is set aside, and a new one begun", { reason, keptAs: setAside(path) });
      createPrivate(path);
      database = openFit(path, cluster);
    }
    return { database, close: () => [database, lock?.database].forEach((opened) => opened?.close()) };
  } catch (error) {
    lock?.database.close();
    // Left behind, it would vouch for someone else's file at the next attempt.
    if (lock && !lock.existed) rmSync(lock.database.name);
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot open the state file ${path}: ${problemOf(error)}. Give another with --state.`,
      {
        cause: error,
      },
    );
  }
}

export function problemOf(error: unknown): string {
  return PROBLEMS.find(([code]) => code.test(sqliteCode(error)))?.[1] ?? messageOf(error);
}

function openFit(path: string, cluster: ClusterMark | undefined): Database {
  const database = openSqlite(path, { timeout: 1000 });
  try {
    const format = formatOf(database, path);
    // SQLite opens a read-only file without complaint. This finds out, and writes nothing.
    database.exec(`BEGIN; PRAGMA user_version = ${format}; ROLLBACK`);
    if (format > 0) {
      checkIntact(database);
      if (cluster) checkCluster(database, cluster);
    }
    migrate(database, format);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** SQLite will not read even the header of a file that has been cut short. */
function isStamped(path: string): boolean {
  return (
    readFileSync(path).indexOf(Buffer.from(APPLICATION_ID.toString(16), "hex"), APPLICATION_ID_OFFSET) ===
    APPLICATION_ID_OFFSET
  );
}

interface Lock {
  database: Database;
  /** Watchkeeper has used this path before, so the file is ours even if its header is gone. */
  existed: boolean;
}

/** The lock is an open transaction on a second file, so the system frees it however the process ends. */
function takeLock(path: string): Lock {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  createPrivate(path);
  const lockPath = `${realpathSync(path)}.lock`;
  const existed = existsSync(lockPath);
  createPrivate(lockPath);
  const database = openSqlite(lockPath, { timeout: 0 });
  try {
    return { database: database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"), existed };
  } catch (error) {
    database.close();
    throw error;
  }
}

function createPrivate(path: string): void {
  try {
    // Never opens an existing file: closing any descriptor of one drops the process's locks on it.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (sqliteCode(error) !== "EEXIST") throw error;
  }
}

const listMigrations = (): string[] => readdirSync(packageFile("migrations")).sort();

/** How many migrations a file has had. It must be empty, or ours and no newer than this program. */
export function formatOf(database: Database, path: string): number {
  const format = Number(database.pragma("user_version", { simple: true }));
  const empty = database.pragma("schema_version", { simple: true }) === 0;
  if (!empty && database.pragma("application_id", { simple: true }) !== APPLICATION_ID) {
    throw new UserError(`${path} is another program's database. Give another file with --state.`);
  }
  if (format > listMigrations().length) {
    throw new UserError(
      `${path} is from a newer Watchkeeper (format ${format}). Upgrade, or give another --state.`,
    );
  }
  return format;
}

function migrate(database: Database, format: number): void {
  const migrations = listMigrations();
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -2000");
  if (format === migrations.length) return;
  const scripts = migrations
    .slice(format)
    .map((file) => readFileSync(packageFile("migrations", file), "utf8"));
  const stamp = `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length};`;
  database.exec(`BEGIN; ${scripts.join("\n")} ${stamp} COMMIT`);
}
