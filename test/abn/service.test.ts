import { expect, onTestFinished, test } from "vitest";
import { assign } from "../../src/abn/assign.ts";
import { Records } from "../../src/abn/records.ts";
import { AbnService } from "../../src/abn/service.ts";
import { silentLog } from "../../src/log/log.ts";
import { Store } from "../../src/store/store.ts";

const users = (count: number) => Array.from({ length: count }, (_, i) => `user-${i}`);
const weighted = (...weights: number[]) => weights.map((weight, i) => ({ weight, signature: `s${i}` }));

function setUp(mostRows?: number) {
  const store = new Store(":memory:");
  onTestFinished(() => store.close());
  const world = { now: 0, routemaps: { "default/shop-routemap": weighted(0, 1), "prod/new": [] } };
  const records = new Records(store.database, () => world.now, mostRows);
  const service = new AbnService(
    (namespace, name) => world.routemaps[`${namespace}/${name}`],
    records,
    silentLog,
  );
  return { store, world, service };
}

test("100,000 users split as the weights say", () => {
  const counts = [0, 0, 0];
  for (const user of users(100_000)) counts[assign(user, weighted(70, 0, 30))]!++;
  expect(Math.abs(counts[0]! - 70_000)).toBeLessThan(500);
  expect(counts[1]).toBe(0);
});

test("raising a weight moves users only towards that version", () => {
  const moved = users(2000).filter(
    (user) => assign(user, weighted(60, 30, 10)) !== assign(user, weighted(60, 30, 40)),
  );
  expect(new Set(moved.map((user) => assign(user, weighted(60, 30, 40))))).toEqual(new Set([2]));
});

test("metrics are summed up by version, for a day and for one signature", () => {
  const { service, world } = setUp();
  expect(service.lookup("shop", "ann")).toBe(1);
  service.writeMetric("default/shop", "bob", "latency", "10");
  service.writeMetric("shop-routemap", "bob", "latency", "3e1");
  const summary = () => service.summary("shop").versions;
  expect(summary()).toMatchObject([
    { users: 0, metrics: [] },
    { users: 2, metrics: [{ name: "latency", count: 2, users: 1, mean: 20, min: 10, max: 30 }] },
  ]);
  world.now = 24 * 3_600_000;
  expect(summary()[1]).toMatchObject({ users: 0, metrics: [] });
  service.lookup("shop", "ann");
  world.routemaps["default/shop-routemap"][1]!.signature = "redeployed";
  expect(summary()[1]).toMatchObject({ users: 0 });
});

test("a bad request is refused with its cause", () => {
  const { service } = setUp();
  expect(() => service.lookup("shop", "")).toThrow("user is empty");
  expect(() => service.lookup("prod/shop", "ann")).toThrow("no routemap");
  expect(() => service.lookup("prod/new", "ann")).toThrow("no weights yet");
  for (const value of ["", "fast", "NaN", "1e999", "0x10", " 1"])
    expect(() => service.writeMetric("shop", "ann", "m", value)).toThrow("not a decimal number");
  expect(() => service.writeMetric("shop", "ann", "m".repeat(129), "1")).toThrow("128 bytes");
});

test("storage is capped, and a lookup outlives its failure", () => {
  const { service, store } = setUp(100);
  for (const user of users(2001)) service.writeMetric("shop", user, "m", "1");
  expect(service.summary("shop").versions[1]).toMatchObject({ users: 101, metrics: [{ count: 101 }] });
  store.database.exec("PRAGMA query_only = ON");
  expect(service.lookup("shop", "ann")).toBe(1);
});
