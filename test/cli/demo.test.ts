import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI } from "../support/cluster.ts";

test(
  "the tour passes through all four phases, reads no kubeconfig and leaves nothing behind",
  { timeout: 240_000 },
  async () => {
    const folder = mkdtempSync(join(tmpdir(), "demo-"));
    const env = { ...process.env, TMPDIR: folder, KUBECONFIG: join(folder, "absent") };
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, "demo", "--exit"], { env });
    expect(stdout).toMatch(/→ pending.*→ ready.*→ finalizing.*→ deleted.*SIGKILL.*Every step held/s);
    expect(readdirSync(folder)).toEqual([]);
    rmSync(folder, { recursive: true });
  },
);
