import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../src/package.ts";

function pagesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(\..*|node_modules|dist)$/.test(entry.name) ? [] : pagesIn(path);
    return entry.name.endsWith(".md") ? [path] : [];
  });
}

const proseOf = (page: string) => readFileSync(page, "utf8").replace(/^ *```.*?^ *```/gms, "");

const linksIn = (page: string) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!\w+:)([^)\s]+)\)/g),
  ].map(([, link]) => ({ page, link: link! }));

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function resolves({ page, link }: { page: string; link: string }) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (!anchor || !target.endsWith(".md") || anchorsOf(target).includes(anchor));
}

test("every relative link and anchor in a Markdown file resolves", () => {
  const links = pagesIn(packageFile()).flatMap(linksIn);
  expect(links.length).toBeGreaterThan(50);
  const broken = links.filter((link) => !resolves(link));
  expect(broken.map(({ page, link }) => `${relative(packageFile(), page)}: ${link}`)).toEqual([]);
});

test("the architecture page names every folder of src/", () => {
  const page = readFileSync(packageFile("docs/architecture.md"), "utf8");
  const folders = readdirSync(packageFile("src"), { withFileTypes: true }).filter((one) => one.isDirectory());
  expect(folders.map(({ name }) => name).filter((name) => !page.includes(`\`src/${name}/`))).toEqual([]);
});
