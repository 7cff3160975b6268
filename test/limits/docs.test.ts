import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { packageFile } from "../../src/package.ts";

const UNITS = { "": 1, KiB: 2 ** 10, MiB: 2 ** 20, s: 1000, min: 60_000 };
const read = (path: string) => readFileSync(packageFile(path), "utf8");

test("each limit in the docs is the one in the code", () => {
  const rows = [...read("docs/limits.md").matchAll(/\| ([\d,.]+) (\w*) *\|[^|]*\| `(\S+)` `(\w+)`/g)];
  expect(rows.length).toBe(read("docs/limits.md").split(".ts`").length - 1);
  for (const [, figure, unit, file, name] of rows) {
    const value = runInNewContext(new RegExp(`const ${name} = (.*);`).exec(read(file))?.[1] ?? "NaN");
    expect(Number(figure.replaceAll(",", "")) * UNITS[unit], `${file} ${name}`).toBe(
      name.endsWith("_S") ? value * 1000 : value,
    );
  }
});
