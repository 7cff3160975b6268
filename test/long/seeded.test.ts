import { expect, test } from "vitest";
import { runSeeded } from "watchkeeper/testing";
import { runApply } from "../seeded/apply.ts";
import { SCENARIOS } from "../seeded/scenarios.ts";

const [FIRST, BATCH] = [Number(process.env.FIRST_SEED ?? 1001), 25];
const batches = Array.from({ length: 100 }, (_, i) => FIRST + i * BATCH).flatMap((first) =>
  Object.keys(SCENARIOS).map((name) => ({ name, first })),
);

// 10,000 runs in all.
test.for(batches)("$name converges from seed $first on", { timeout: 3_600_000 }, async ({ name, first }) => {
  const failures = [];
  for (let seed = first; seed < first + BATCH; seed++)
    await runSeeded(SCENARIOS[name](), seed).catch(({ message }) => failures.push(message));
  expect(failures).toEqual([]);
});

test("apply converges from 1,000 seeds", { timeout: 3_600_000 }, async () => {
  for (let seed = FIRST; seed < FIRST + 1000; seed++) await expect(runApply(seed)).resolves.not.toEqual([]);
});
