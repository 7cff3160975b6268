import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sameJson } from "../../json/compare.ts";
import { fingerprint } from "../../json/fingerprint.ts";
import { messageOf, type Fields } from "../../json/narrow.ts";
import { hasStatus } from "../../kube/api-error.ts";
import type { Manifest } from "../../kube/objects.ts";
import { silentLog, type Log } from "../../log/log.ts";
import { EmbeddedCluster } from "../embedded/cluster.ts";
import type { EmbeddedDaemonOptions } from "../embedded/daemon.ts";
import { seededRandom } from "../random.ts";
import { Authored } from "./authored.ts";
import { Faults, type Moves } from "./faults.ts";
import { outcomeOf } from "./outcome.ts";
import { Replicas } from "./replicas.ts";
import type { Player, Scenario } from "./scenario.ts";

const PAUSES_MS = [0, 0, 3, 10, 30, 100, 300, 1000, 3000, 20_000];
/** Outlasts every backoff, and a Lease. */
const QUIET_MS = 60_000;
const GLANCE_MS = 10_000;
const LONGEST_CALMING_MS = 300_000;

export interface SeededReport {
  /** Each edit and fault, with its time and its choices. */
  moves: string[];
  writes: number;
  /** Of every request that the daemons sent. Two runs of one seed give the same. */
  digest: string;
}

/**
 * Makes random edits amid faults, then lets the cluster calm. It throws, with the seed and its moves, unless the
 * daemons then write nothing and the cluster holds what a fresh start on the user's final objects gives.
 */
export async function runSeeded(scenario: Scenario, seed: number, steps = 20): Promise<SeededReport> {
  const folder = mkdtempSync(join(tmpdir(), "watchkeeper-seeded-"));
  const run = new SeededRun(scenario, seed, folder);
  try {
    await run.storm(steps);
    await run.calm();
    const { requests, writes } = run.cluster.network;
    const sent = requests.map(({ method, path, body, status }) => `${method} ${path} ${body} ${status}`);
    return { moves: run.moves, writes: writes.length, digest: fingerprint(sent.join("\n")) };
  } catch (error) {
    const moves = run.moves.join("\n");
    throw new Error(`Seed ${seed} fails. ${messageOf(error)}\n\nIts moves:\n${moves}`, { cause: error });
  } finally {
    for (const daemon of run.replicas.alive) daemon.kill();
    rmSync(folder, { recursive: true });
  }
}

class SeededRun {
  readonly cluster: EmbeddedCluster;
  readonly replicas: Replicas;
  readonly moves: string[] = [];
  /** Apart from the cluster's, so that a change to a machine does not change what the seed does to it. */
  readonly #random: () => number;
  readonly #authored: Authored;
  readonly #faults: Faults;
  readonly #player: Player;
  readonly #breaches: string[] = [];
  #choices: unknown[] = [];

  constructor(
    private readonly scenario: Scenario,
    seed: number,
    folder: string,
  ) {
    this.cluster = new EmbeddedCluster({ seed, latencyMs: 20, garbageCollector: true });
    this.#random = seededRandom(-seed - 1);
    const { api, server } = this.cluster;
    const pick: Player["pick"] = (items) => {
      const item = this.#draw(items);
      this.#choices.push(item);
      return item;
    };
    const toggle = async (object: Manifest): Promise<unknown> =>
      (await api.get(object)) ? api.delete(object) : api.create(object);
    this.#player = { api, pick, toggle };
    this.#authored = new Authored(this.cluster);
    this.replicas = new Replicas(this.cluster, scenario.machines, this.#options, folder);
    this.#faults = new Faults(this.cluster, this.replicas, pick);
    server.storage.follow(server.storage.version, ({ before, after }) => {
      try {
        scenario.invariant?.(before, after);
      } catch (error) {
        this.#breaches.push(`At ${this.#time}: ${messageOf(error)}`);
      }
    });
  }

  async storm(steps: number): Promise<void> {
    const { scenario, cluster, replicas } = this;
    await this.#authored.during(async () => {
      await cluster.api.install(...(scenario.install ?? []));
      await scenario.setUp?.(this.#player);
    });
    replicas.restart(0);
    await cluster.advance(this.#draw([50, 2000]));
    const edits: Moves = { "let other controllers react": () => scenario.react?.(cluster.api) };
    for (const [name, edit] of Object.entries(scenario.edits)) edits[name] = () => this.#edit(edit);
    const relief = { "end the faults": () => this.#relieve() };
    for (let step = 0; step < steps; step++) {
      const group = this.#draw([edits, edits, edits, edits, this.#faults.moves, this.#faults.moves, relief]);
      await this.#move(...this.#draw(Object.entries(group)));
      await cluster.advance(this.#draw(PAUSES_MS));
    }
  }

  async calm(): Promise<void> {
    const { scenario, cluster } = this;
    await this.#move("calm", () => this.#relieve());
    await this.#edit((player) => scenario.mend?.(player));
    await this.#settle(cluster);
    const fresh = await this.#freshOutcome();
    if (scenario.patienceMs && !sameJson(outcomeOf(cluster, scenario.comparable), fresh)) {
      await cluster.advance(scenario.patienceMs);
      await this.#settle(cluster);
    }
    assert(this.#breaches.length === 0, this.#breaches[0]);
    // `+` is this run, and `-` the fresh start.
    assert.deepEqual(outcomeOf(cluster, scenario.comparable), fresh);
  }

  async #freshOutcome(): Promise<Fields> {
    const fresh = new EmbeddedCluster({ now: this.cluster.clock.now(), garbageCollector: true });
    // Uids come from the version, and new ones must not repeat those that are loaded.
    fresh.server.storage.version = this.cluster.server.storage.version;
    for (const object of this.#authored.objects)
      fresh.server.load({ ...object, metadata: { ...object.metadata } });
    const daemon = fresh.start(this.scenario.machines, { ...this.#options, role: "leader" });
    await this.#settle(fresh).finally(() => daemon.kill());
    return outcomeOf(fresh, this.scenario.comparable);
  }

  /** Runs until `react` has nothing to change, and the daemons have written nothing for `QUIET_MS`. */
  async #settle(cluster: EmbeddedCluster): Promise<void> {
    const { clock, network, server } = cluster;
    const began = clock.now();
    for (let [written, quietSince] = [network.writes.length, began]; clock.now() < quietSince + QUIET_MS;) {
      const version = server.storage.version;
      await this.scenario.react?.(cluster.api);
      const reacted = server.storage.version > version;
      await cluster.advance(GLANCE_MS);
      const { writes } = network;
      if (reacted || writes.length > written) [written, quietSince] = [writes.length, clock.now()];
      const last = `${writes.at(-1)?.method} ${writes.at(-1)?.path}`;
      assert(quietSince < began + LONGEST_CALMING_MS, `The writes do not end. The last is ${last}.`);
    }
    assert(server.refused.size === 0, [...server.refused].join("; "));
  }

  #relieve(): void {
    this.#faults.lift();
    if (this.replicas.alive.length === 0) this.replicas.restart(this.#player.pick([0, 1]));
  }

  async #edit(edit: (player: Player) => unknown): Promise<void> {
    try {
      await this.#authored.during(() => edit(this.#player));
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
    }
  }

  async #move(name: string, move: () => unknown): Promise<void> {
    const time = this.#time;
    this.#choices = [];
    try {
      await move();
    } finally {
      this.moves.push([time, name, ...this.#choices.map((choice) => JSON.stringify(choice))].join(" "));
    }
  }

  #draw<T>(items: readonly T[]): T {
    const [item] = items.slice(Math.floor(this.#random() * items.length)).map((value) => ({ value }));
    if (!item) throw new Error("There is nothing to pick from.");
    return item.value;
  }

  get #time(): string {
    return `${(this.cluster.clock.monotonic() / 1000).toFixed(3)} s`;
  }

  /** A fault explains a failing watch. Any other error in the log is a machine, or the engine, throwing. */
  get #options(): EmbeddedDaemonOptions {
    const { sections, namespace, namespaces, env } = this.scenario;
    const error: Log["error"] = (message, fields) => {
      if (!fields?.watch) this.#breaches.push(`At ${this.#time}: ${message} ${JSON.stringify(fields)}`);
    };
    return { sections, namespace, namespaces, env, log: { ...silentLog, error } };
  }
}
