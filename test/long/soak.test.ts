import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { eventually, type Fault } from "../../src/testing/index.ts";
import { applications, PLANE, DAEMON_STORIES } from "../faults/stories.ts";
import { provider, viewOf } from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const STEP_MS = 700;
const FAULTS: Fault[] = ["reset", "loseReply", ...[403, 409, 429, 500, 503].map((status) => ({ status }))];
const stories = Object.values(DAEMON_STORIES);
const cluster = useCluster(PLANE);

/** Plays every story in a new namespace, without waiting for the daemon, and removes what is left. */
async function churn(round: number) {
  const { api } = cluster;
  await Promise.all(
    stories.map(async (story) => {
      const namespace = await api.createNamespace(`${story.machine.name}-${round}`);
      for (const step of Object.values(story.steps({ api, namespace }))) {
        await step();
        await sleep(STEP_MS);
      }
      for (const kind of story.kinds)
        for (const left of await api.list(kind, namespace)) await api.delete(left);
    }),
  );
}

async function measure(url: string, state: string) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  const sum = (name: string) =>
    lines
      .filter((line) => line.split(/[{ ]/)[0] === name)
      .reduce((total, line) => total + Number(line.split(" ").at(-1)), 0);
  return {
    residentMiB: Math.round(sum("process_resident_memory_bytes") / 2 ** 20),
    heapMiB: Math.round(sum("nodejs_heap_size_used_bytes") / 2 ** 20),
    handles: sum("nodejs_active_handles_total"),
    actors: sum("watchkeeper_actors"),
    watches: sum("watchkeeper_watches"),
    stateKiB: Math.round((statSync(state).size + statSync(`${state}-wal`).size) / 1024),
    cpuSeconds: Math.round(sum("process_cpu_seconds_total")),
  };
}

test("under churn and faults, everything levels off", { timeout: (MINUTES + 10) * 60_000 }, async () => {
  const { api, proxy, plane } = cluster;
  const [config, state] = ["config.yaml", "soak.db"].map((name) => join(plane.folder, name));
  const machines = stories.map(({ machine }) => machine.name);
  // History has the smallest bound allowed, so that it is reached early.
  writeFileSync(config, JSON.stringify({ machines, state, historyRows: 1000, ...applications.sections }));
  await api.create(provider());
  const daemon = cluster.spawn(["run", "--config", config, "--listen", "127.0.0.1:0"]);
  const url = await daemon.url();

  const count = { rounds: 0, requests: 0, faults: 0 };
  const calm = cluster.intercept(() =>
    ++count.requests % 17 === 0 ? FAULTS[count.faults++ % FAULTS.length] : undefined,
  );
  const samples = [];
  for (const end = Date.now() + MINUTES * 60_000; Date.now() < end;) {
    const round = ++count.rounds;
    const resume = round % 5 === 0 ? proxy.stallWatches() : undefined;
    await churn(round);
    resume?.();
    if (round % 7 === 0) proxy.cutWatches();
    proxy.requests.length = 0;
    samples.push(await measure(url, state));
    if (round % 10 === 0) console.log(JSON.stringify({ ...count, ...samples.at(-1) }));
  }
  calm();

  const quarters = [0, 1, 2, 3].map((i) =>
    samples.slice((samples.length * i) / 4, (samples.length * (i + 1)) / 4),
  );
  const medians = quarters.map((quarter) =>
    Object.fromEntries(
      Object.keys(quarter[0]).map((key) => [
        key,
        quarter.map((each) => each[key]).sort((a, b) => a - b)[quarter.length >> 1],
      ]),
    ),
  );
  console.log(JSON.stringify(count));
  console.table(medians);
  for (const key of ["residentMiB", "heapMiB", "handles", "actors", "watches"])
    expect.soft(medians[3][key], key).toBeLessThanOrEqual(medians[1][key] * 1.15 + 3);
  // Most of it is the write-ahead log, so a leak shows only as a few percent.
  expect.soft(medians[3].stateKiB).toBeLessThanOrEqual(medians[2].stateKiB * 1.02);

  // Nothing is left hostage or published, and the daemon is well.
  await eventually(async () => {
    for (const kind of stories.flatMap(({ kinds }) => kinds))
      expect((await api.list(kind)).filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
    expect(await viewOf(api).names()).toEqual([]);
    return (await fetch(`${url}/healthz`)).ok;
  }, 120_000);
  const errors = daemon
    .log()
    .split("\n")
    .filter((line) => line.includes('"level":"error"'));
  expect(errors.filter((line) => !line.includes('"cannot watch"'))).toEqual([]);
});
