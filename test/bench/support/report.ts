import { median } from "./timing.ts";

export type Figures = Record<string, number>;

export const rounded = (value: number) => Number(value.toFixed(value < 100 ? 2 : 0));

export function print(title: string, figures: Figures) {
  const pairs = Object.entries(figures).map(([name, value]) => `${name}=${rounded(value)}`);
  console.log(`${title}: ${pairs.join(" ")}`);
}

export function medians(runs: Figures[]): Figures {
  return Object.fromEntries(
    Object.keys(runs[0]!).map((name) => [name, median(runs.map((run) => run[name]!))]),
  );
}

/** Prints a figure beside its target. A miss fails the benchmark, after it has run to its end. */
export function check(what: string, value: number, most: number) {
  console.log(`${value <= most ? "met   " : "MISSED"} ${what}: ${rounded(value)}, at most ${rounded(most)}`);
  if (!(value <= most)) process.exitCode = 1;
}
