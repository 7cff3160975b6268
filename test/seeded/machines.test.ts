import { expect, test } from "vitest";
import { runSeeded } from "watchkeeper/testing";
import { runApply } from "./apply.ts";
import { SCENARIOS } from "./scenarios.ts";

/** `SEED=N` runs that one alone. */
const seeds = process.env.SEED ? [Number(process.env.SEED)] : Array.from({ length: 50 }, (_, i) => i + 1);

test.for(Object.entries(SCENARIOS))(
  "%s converges after random edits and faults, and a seed replays exactly",
  { timeout: 400_000 },
  async ([, scenario]) => {
    const reports = [];
    for (const seed of seeds) reports.push(await runSeeded(scenario(), seed));
    expect(await runSeeded(scenario(), seeds.at(-1))).toEqual(reports.at(-1));
    expect(new Set(reports.map(({ digest }) => digest)).size).toBe(seeds.length);
  },
);

test("apply converges after runs that fail or are interrupted, and a seed replays exactly", async () => {
  const requests = [];
  for (const seed of seeds) requests.push(await runApply(seed));
  expect(await runApply(seeds.at(-1))).toEqual(requests.at(-1));
});
