import { expect, test } from "vitest";
import { Lanes } from "../../src/engine/writes/lanes.ts";

test("a fresh item overtakes a backlog, which still drains under a steady stream of them", () => {
  const lanes = new Lanes<string>();
  for (const item of ["old1", "old2"]) lanes.add(item, false);
  const taken = Array.from({ length: 8 }, (_, i) => (lanes.add(`new${i}`, true), lanes.take()));
  expect(taken).toEqual(["new0", "new1", "new2", "old1", "new3", "new4", "new5", "old2"]);
});

test("a flood of fresh items becomes a backlog, so the next one is still served soon", () => {
  const lanes = new Lanes<number>();
  for (let i = 0; i < 5000; i++) lanes.add(i, true);
  expect(Array.from({ length: 50 }, () => lanes.take())).toContain(4999);
  expect(lanes.size).toBe(4950);
});
