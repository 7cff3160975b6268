import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedCluster } from "watchkeeper/testing";
import nodegroup from "../../../machines/nodegroup/index.ts";
import { OWN_CRDS } from "./fixtures.ts";
import { storm } from "./storm.ts";

const seeds = Array.from({ length: Number(process.env.SEEDS ?? 5) }, (_, i) => i + 1);

test.for(seeds)("no revision of the output lacks a published group, with seed %i", async (seed) => {
  const cluster = new EmbeddedCluster({ seed, latencyMs: 20 });
  const folder = mkdtempSync(join(tmpdir(), "nodegroups-"));
  onTestFinished(() => cluster.stop().then(() => rmSync(folder, { recursive: true })));
  const { api, network, server } = cluster;
  await api.install(OWN_CRDS);
  let daemon: ReturnType<typeof cluster.start> | undefined;
  const world = {
    api,
    network,
    restart(state: string) {
      daemon?.kill();
      daemon = cluster.start([nodegroup], { state: join(folder, state) });
    },
    wait: (ms: number) => cluster.advance(ms),
    follow: (listener) =>
      server.storage.follow(
        server.storage.version,
        ({ after }) => after?.metadata.name === "nodegroup-values" && listener(after),
      ),
    async until(check) {
      for (let i = 0; i < 100 && !(await check().catch(() => false)); i++) await cluster.advance(3000);
      await check();
    },
  };
  expect(await storm(world, seed, 80)).toBeGreaterThan(1);
});
