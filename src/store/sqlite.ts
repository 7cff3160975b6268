import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { stringAt } from "../json/narrow.ts";
import { UserError } from "../log/user-error.ts";

export type Database = Sqlite.Database;

// Version 13 crashes on Node 20, and version 12 can abort the process on Node 24.
const PACKAGE = parseInt(process.versions.node) < 22 ? "better-sqlite3" : "better-sqlite3-13";

/** Statements must be prepared once and kept: on some versions of Node, collecting one aborts the process. */
export function openSqlite(path: string, options?: Sqlite.Options): Database {
  const Driver = loadDriver();
  return new Driver(path, options);
}

export function sqliteCode(error: unknown): string {
  return stringAt(error, "code") ?? "";
}

function loadDriver(): typeof Sqlite {
  try {
    const Driver: typeof Sqlite = createRequire(import.meta.url)(PACKAGE);
    // The native part loads on first use.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    const cure = `npm install-scripts approve ${PACKAGE} && npm rebuild ${PACKAGE}`;
    throw new UserError(`SQLite is not built for Node ${process.versions.node}. Run: ${cure}`, {
      cause: error,
    });
  }
}
