// The inspector with 10,000 Subscriptions and a million rows of history: each API call, and the fleet view.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import subscription from "../../dist/machines/subscription/index.js";
import { serveInspector } from "../../dist/src/inspector/server.js";
import { engineSubject, fileSubject } from "../../dist/src/inspector/subject.js";
import { queryString } from "../../dist/src/inspector/wording.js";
import { EmbeddedCluster } from "../../dist/src/testing/index.js";
import { launchBrowser } from "../inspector/browser.ts";
import { channelIn, OWN_CRDS, subscriptionIn } from "../machines/subscription/fixtures.ts";
import { check } from "./support/report.ts";
import { median, secondsOf } from "./support/timing.ts";

const [ACTORS, CHANNELS, ROWS, REPEATS] = [10_000, 50, 1_000_000, 20];
const LIMITS = { callMs: 100, pageMs: 1000 };

/** Every Subscription waits, which is the most work: half on a missing channel, and half for a verdict. */
async function populate(cluster, state: string) {
  await cluster.api.install(OWN_CRDS);
  for (let i = 0; i < CHANNELS / 2; i++) await cluster.api.create(channelIn("default", `ch-${i}`));
  for (let i = 0; i < ACTORS; i++) {
    const object = subscriptionIn("default", `sub-${i}`);
    object.spec.channel.name = `ch-${i % CHANNELS}`;
    await cluster.api.create(object);
  }
  const { engine } = cluster.start([subscription], { state, role: "leader" });
  await cluster.settle();
  const { store } = engine.services;
  store.commit();
  // Copies of real rows. Nothing is saved after this, so the store does not prune them.
  const copy = store.database.prepare(`
    INSERT INTO history SELECT NULL, actor, at, from_state, to_state, reason, triggers, effects FROM history
    LIMIT ${ROWS} - (SELECT count(*) FROM history)`);
  while (copy.run().changes > 0);
  return engine;
}

async function time(action: () => Promise<unknown>, repeats: number, prepare = async () => {}) {
  const [times, before] = [[], process.cpuUsage()];
  for (let i = 0; i < repeats; i++) {
    await prepare();
    times.push(Math.round(1000 * (await secondsOf(action))));
  }
  const { user, system } = process.cpuUsage(before);
  const cpu = Math.round((user + system) / 1000 / repeats);
  return { "median ms": median(times), "worst ms": Math.max(...times), "mean CPU ms in Node": cpu };
}

async function measure(subject, [one, busy], browser) {
  const http = await serveInspector(subject, { host: "127.0.0.1", port: 0 });
  async function get(name: string, query = {}) {
    const reply = await fetch(`${http.url}/api/${name}${queryString(query)}`);
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
  const calls = {
    fleet: ["fleet"],
    "actors, 500": ["actors"],
    "actors, search": ["actors", { search: "ch-7", order: "stuck", limit: 50 }],
    "actors, by name": ["actors", { name: "sub-1", show: "all" }],
    actor: ["actor", one],
    "actor, 200 readers": ["actor", busy],
    history: ["history", { ...one, limit: 2000 }],
    charts: ["charts"],
  };
  // The first call loads this process's HTTP client.
  await get("charts");
  const results = {};
  for (const [title, [name, query]] of Object.entries(calls))
    results[title] = await time(() => get(name, query), REPEATS);

  // Each load is in a new profile, so nothing is cached.
  let page;
  async function newPage() {
    await page?.close();
    page = await browser.newPage();
  }
  const view = await time(
    async () => {
      await page.goto(http.url, { waitUntil: "commit" });
      await page.locator("main:has(.cause) .actors a").first().waitFor();
    },
    5,
    newPage,
  );
  await page.close();
  console.table({ ...results, "fleet view in Chromium": view });
  await http.close();
  const slowest = Math.max(...Object.values(results).map((result) => result["worst ms"]));
  check("ms for the slowest call", slowest, LIMITS.callMs);
  check("ms for the slowest fleet view", view["worst ms"], LIMITS.pageMs);
}

const folder = mkdtempSync(join(tmpdir(), "watchkeeper-bench-"));
const [cluster, state, browser] = [new EmbeddedCluster(), join(folder, "state.db"), await launchBrowser()];
try {
  const engine = await populate(cluster, state);
  const ids = ["sub-1", "ch-1"].map((name) => {
    const { machine, key } = [...engine.actors()].find(({ object }) => object.name === name).journal.record;
    return { machine, key };
  });
  const { rows } = engine.services.store.database.prepare("SELECT count(*) AS rows FROM history").get();
  console.log(`${[...engine.actors()].length} actors and ${rows} rows of history. On the engine:`);
  await measure(engineSubject(engine), ids, browser);
  console.log("On the state file alone:");
  await measure(fileSubject(state), ids, browser);
} finally {
  await browser.close();
  await cluster.stop();
  rmSync(folder, { recursive: true });
}
