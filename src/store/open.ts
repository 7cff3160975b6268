import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";
import { packageFile } from "../package.ts";
import { openSqlite, sqliteCode, type Database } from "./sqlite.ts";

export const IN_MEMORY = ":memory:";

/** "WKPR": tells our files from other programs' databases. */
const APPLICATION_ID = 0x574b5052;

export interface StateFile {
  database: Database;
  close(): void;
}

/** Opens a state file for this process alone to write, at the newest format. Others may still read it. */
export function openStateFile(path: string): StateFile {
  const opened: Database[] = [];
  const close = (): void => opened.forEach((database) => database.close());
  try {
    if (path !== IN_MEMORY) opened.unshift(lock(path));
    const database = openSqlite(path, { timeout: 1000 });
    opened.unshift(database);
    migrate(database, path);
    return { database, close };
  } catch (error) {
    close();
    if (error instanceof UserError) throw error;
    const problem = sqliteCode(error) === "SQLITE_BUSY" ? "another process is using it" : messageOf(error);
    throw new UserError(`Cannot open the state file ${path}: ${problem}. Give another with --state.`, {
      cause: error,
    });
  }
}

/** The lock is an open transaction on a second file, so the system frees it however the process ends. */
function lock(path: string): Database {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  createPrivate(path);
  const lockPath = `${realpathSync(path)}.lock`;
  createPrivate(lockPath);
  const database = openSqlite(lockPath, { timeout: 0 });
  try {
    return database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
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

function migrate(database: Database, path: string): void {
  const [migrations, format] = [listMigrations(), formatOf(database, path)];
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -2000");
  if (format === migrations.length) return;
  const scripts = migrations
    .slice(format)
    .map((file) => readFileSync(packageFile("migrations", file), "utf8"));
  const stamp = `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length};`;
  database.exec(`BEGIN; ${scripts.join("\n")} ${stamp} COMMIT`);
}
