// Whether a state file of ours may be used, and what becomes of one that may not.
import { existsSync, realpathSync, renameSync } from "node:fs";
import { sqliteCode, type Database } from "./sqlite.ts";

/** An object whose uid tells one cluster from another. */
export interface ClusterMark {
  name: string;
  uid: string;
}

export const CLUSTER_FACT = "cluster ";

/** Why a file that SQLite can open must not be used. */
export class Unfit extends Error {}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCode(error));
}

/** Damage that is found now costs history. Found as actors are restored, it would stop every start. */
export function checkIntact(database: Database): void {
  const verdict = String(database.pragma("quick_check(1)", { simple: true }));
  if (verdict !== "ok") throw new Unfit(`it is damaged: ${verdict.split("\n").at(-1)}`);
  const garbled = `SELECT 1 FROM actors WHERE NOT (json_valid(blocker) AND json_valid(memory) AND json_valid(ledger))`;
  if (database.prepare(garbled).get()) throw new Unfit("it is damaged: an actor's record is not JSON");
}

/** Another cluster's actors would all seem deleted, and would be finalized. */
export function checkCluster(database: Database, { name, uid }: ClusterMark): void {
  if (database.prepare("SELECT 1 FROM facts WHERE name = ? AND value <> ?").get(CLUSTER_FACT + name, uid))
    throw new Unfit(`it is from another cluster: the uid of ${name} differs`);
}

/** Renames a closed file, with its write-ahead log, to the first free `PATH.aside-N`, and gives that name. */
export function setAside(path: string): string {
  const from = realpathSync(path);
  let n = 1;
  while (existsSync(`${from}.aside-${n}`)) n++;
  const to = `${from}.aside-${n}`;
  // The log goes first: left behind by a crash, it would be replayed into the new file.
  for (const suffix of ["-wal", "-shm", ""])
    if (existsSync(from + suffix)) renameSync(from + suffix, to + suffix);
  return to;
}
