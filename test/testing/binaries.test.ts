import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { controlPlaneBinaries } from "../../src/testing/binaries.ts";

const folder = mkdtempSync(join(tmpdir(), "binaries-"));
const assets = join(folder, "controller-tools/envtest");
mkdirSync(assets, { recursive: true });
for (const name of ["etcd", "kube-apiserver"]) writeFileSync(join(assets, name), name);
const tarball = execFileSync("tar", ["-cz", "-C", folder, "controller-tools"]);

let downloads = 0;
const server = createServer((_, response) => response.end(tarball, () => downloads++));
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

/** With no micromamba on the path. */
const fromArchive = (cache: string, sha512: string, progress = () => {}) =>
  controlPlaneBinaries({
    env: { PATH: folder, XDG_CACHE_HOME: cache },
    archive: { url: `http://127.0.0.1:${server.address().port}/a.tar.gz`, sha512 },
    progress,
  });

test("KUBEBUILDER_ASSETS wins, and must hold the servers", async () => {
  expect(await controlPlaneBinaries({ env: { KUBEBUILDER_ASSETS: assets } })).toBe(assets);
  await expect(controlPlaneBinaries({ env: { KUBEBUILDER_ASSETS: folder } })).rejects.toThrow(/lacks etcd/);
});

test("the envtest archive is downloaded once, with progress shown", async () => {
  const [cache, sha512, lines] = [
    join(folder, "good"),
    createHash("sha512").update(tarball).digest("hex"),
    [],
  ];
  const found = await fromArchive(cache, sha512, (line) => lines.push(line));
  expect(await fromArchive(cache, sha512)).toBe(found);
  expect([readdirSync(found), downloads, lines]).toEqual([
    ["etcd", "kube-apiserver"],
    1,
    [expect.stringContaining("Downloading")],
  ]);
});

test("an archive with another SHA-512 is not unpacked", async () => {
  await expect(fromArchive(join(folder, "bad"), "00")).rejects.toThrow(/expected SHA-512/);
  expect(readdirSync(folder)).not.toContain("bad");
});
