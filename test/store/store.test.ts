import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { Store } from "../../src/store/store.ts";

const folder = mkdtempSync(join(tmpdir(), "store-"));
afterAll(() => rmSync(folder, { recursive: true }));

const object = { group: "", kind: "ConfigMap", namespace: "shop", name: "a" };
const record = (key, rest = {}) => ({
  machine: "m",
  key,
  object,
  uid: key,
  state: "ready",
  since: 5,
  reason: "Fine.",
  ...rest,
});
const step = (at) => ({
  at,
  from: "pending.syncing",
  to: "ready",
  reason: "Fine.",
  triggers: [{ cause: "created", object }],
  effects: [{ name: "write", type: "patch", status: 200 }],
});

test("what was saved is there after reopening, in a file that only its owner can read", () => {
  const path = join(folder, "new/state.db");
  const saved = record("u", { memory: { n: 1 }, blocker: object });
  const store = new Store(path);
  store.save(saved, step(1));
  store.save(record("over", { retired: 9 }));
  store.close();
  const reopened = new Store(path);
  expect([reopened.living("m"), reopened.steps("m", "u")]).toEqual([[saved], [step(1)]]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  reopened.close();
});

test("one process at a time may write, while others may read", () => {
  const path = join(folder, "locked.db");
  const store = new Store(path);
  expect(() => new Store(path)).toThrow(/another process is using it.*--state/);
  const reader = openSqlite(path, { readonly: true });
  expect(reader.pragma("journal_mode", { simple: true })).toBe("wal");
  reader.close();
  store.close();
  new Store(path).close();
});

test("history is bounded for each actor and in all, and a retired actor goes with its last row", () => {
  const store = new Store(":memory:", { historyRows: 1000 });
  const add = (key, count, rest = {}) => {
    for (let at = 0; at < count; at++) {
      store.save(record(key, rest), step(at));
      if (at % 100 === 99) store.commit();
    }
  };
  add("old", 100, { retired: 1 });
  add("flapping", 2900);
  expect([store.steps("m", "old").length, store.steps("m", "flapping").length]).toEqual([100, 500]);
  for (const key of ["a", "b", "c", "d"]) add(key, 250);
  expect([store.steps("m", "flapping"), store.find("m", "old"), store.steps("m", "a").length]).toEqual([
    [],
    undefined,
    250,
  ]);
  store.close();
});

test("under churn, the memory of retired actors is bounded too, and the newest is kept", () => {
  const store = new Store(":memory:", { historyRows: 1000 });
  const now = Date.now();
  for (let i = 0; i < 3000; i++) store.save(record(`gone-${i}`, { retired: now + i, memory: {} }), step(i));
  store.commit();
  expect([1899, 1900].map((i) => store.find("m", `gone-${i}`)?.key)).toEqual([undefined, "gone-1900"]);
  store.close();
});
