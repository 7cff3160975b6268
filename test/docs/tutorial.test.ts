import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as api from "watchkeeper";
import { packageFile } from "../../src/package.ts";
import { tutorialProject } from "./project.ts";

test("the commands of the tutorial and the testing page succeed, and print what the pages show", async () => {
  const { blocks, run, folder } = tutorialProject();
  const commands = blocks.filter(({ language, text }) => language === "sh" && text.startsWith("npx "));
  expect(commands).toHaveLength(4);
  for (const block of commands) {
    const { code, stdout, stderr } = await run(block.text.trim().replace("npx ", ""));
    expect(code, `${block.text}${stdout}${stderr}`).toBe(0);
    const next = blocks[blocks.indexOf(block) + 1];
    if (next?.language !== "text") continue;
    expect(stdout).toContain(next.text);
    expect(stdout).toContain("Would call dns");
    expect(existsSync(join(folder, "zone"))).toBe(false);
  }
});

test("the examples compile, and a misspelt name in a machine does not", async () => {
  const { run, folder } = tutorialProject();
  const slips = [
    ['target: "publishing"', 'target: "publishng"'],
    ['target: "#finalizing"', 'target: "#finalising"'],
    ['guard: "invalid"', 'guard: "invald"'],
    ['src: "addFinalizer"', 'src: "addFinaliser"'],
    ["spec?.address", "spec?.adress"],
    ["spec?.address", "spec.address"],
    ["({ isSet }) => !isSet", "({ isSett }) => !isSett"],
    ["{ self, entry, isSet }", "{ self, entry }"],
    ["      deleted: {},", ""],
    ["invalid: { reason:", "invalid: { reeson:"],
  ] as const;
  const source = readFileSync(join(folder, "record.ts"), "utf8");
  slips.forEach(([right, wrong], i) =>
    writeFileSync(join(folder, `slip-${i}.ts`), source.replace(right, wrong)),
  );
  cpSync(packageFile("examples"), join(folder, "examples"), { recursive: true });
  const failing = new Set((await run("tsc")).stdout.match(/^\S+?(?=\(\d+,\d+\): error)/gm));
  expect([...failing].sort()).toEqual(slips.map((_, i) => `slip-${i}.ts`));
});

test("the API reference has every name that the package exports", () => {
  const page = readFileSync(packageFile("docs/api.md"), "utf8");
  expect(Object.keys(api).filter((name) => !new RegExp(`\`${name}\\b`).test(page))).toEqual([]);
});
