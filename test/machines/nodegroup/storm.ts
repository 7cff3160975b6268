import fc from "fast-check";
import { expect } from "vitest";
import type { FaultProxy, TestApi } from "../../../src/testing/index.ts";
import * as make from "./fixtures.ts";

/** A cluster, real or embedded, with one daemon. */
export interface World {
  api: TestApi;
  network: Pick<FaultProxy, "intercept" | "cutWatches" | "stallWatches">;
  /** Kills the daemon, if there is one, and starts another on a state file. */
  restart(state: string): unknown;
  wait(ms: number): Promise<unknown>;
  /** Calls back with every revision of the output, in order. */
  follow(listener: (object) => void): void;
  /** Waits until a check passes. */
  until(check: () => Promise<unknown>): Promise<unknown>;
}

const KINDS = [
  "nodegroups",
  "awsinstanceclasses",
  "secrets",
  "machinedeployments",
  "configmaps",
  "customresourcedefinitions",
  "/apis",
];
const FAULTS = [{ status: 500 }, { status: 403 }, "reset", "loseReply"] as const;

/**
 * Edits groups and their inputs at random, amid kills, lost state files and failing requests. No revision of the
 * output may lack a group, or its zones, once it was published and until it is deleted. Returns the number of revisions.
 */
export async function storm(world: World, seed: number, steps: number) {
  const { api, network } = world;
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: steps * 8 });
  const pick = <T>(items: readonly T[]) => items[draws.pop()! % items.length]!;
  // A group that is created again under its old name gets a new id, which its entry shows.
  const living = new Map<string, string>();
  const published = new Set<string>();
  const lost: string[] = [];
  let [revisions, ids, files] = [0, 0, 0];
  let lifts: (() => void)[] = [];

  world.follow((object) => {
    const entries = make.entriesIn(object);
    for (const { manualRolloutID } of entries) published.add(manualRolloutID);
    for (const [name, id] of living) {
      const entry = entries.find((candidate) => candidate.name === name);
      const zoneless =
        id.startsWith("zoned") && entry?.manualRolloutID === id && !entry.cloudInstances.zones?.length;
      if (published.has(id) && (!entry || zoneless)) lost.push(`${name} in revision ${revisions}`);
    }
    revisions++;
  });

  async function toggleGroup(name: string, tag = "later") {
    const group = name.startsWith("cloud") ? make.cloudGroup(name) : make.staticGroup(name);
    if (living.delete(name)) return api.delete(group);
    const id = `${tag}-${++ids}`;
    living.set(name, id);
    await api.create({ ...group, metadata: { name, annotations: { "manual-rollout-id": id } } });
  }
  const toggle = async (object) => ((await api.get(object)) ? api.delete(object) : api.create(object));
  const edit = (name: string, spec: object) =>
    living.has(name) && api.patch(make.staticGroup(name), { spec });
  function calm() {
    for (const lift of lifts) lift();
    lifts = [];
  }
  const clouds = ["cloud-1", "cloud-2", "cloud-3", "cloud-4"];
  const names = [...clouds, "metal-1", "metal-2"];
  const inputs = [make.provider(), make.instanceClass()];
  const moves: (() => unknown)[] = [
    () => world.restart(`${seed}-${files}.db`),
    () => world.restart(`${seed}-${++files}.db`),
    () => {
      const [kind, fault] = [pick(KINDS), pick(FAULTS)];
      lifts.push(
        network.intercept(({ path }) =>
          path.endsWith(kind) || path.includes(`/${kind}/`) ? fault : undefined,
        ),
      );
      network.cutWatches(kind);
    },
    () => lifts.push(network.stallWatches(pick(KINDS.slice(0, -1)))),
    calm,
    calm,
    () => toggleGroup(pick(names.slice(2))),
    () => toggle(pick(inputs)),
    () => edit(pick(clouds), { cloudInstances: { zones: pick([["a", "typo"], ["b"], [], null, null]) } }),
    () => edit(pick(names), { kubelet: { maxPods: draws.pop() } }),
    () => edit(pick(names), { kubelet: { maxPods: draws.pop() } }),
  ];

  const view = make.viewOf(api);
  async function converged() {
    const entries = (await view.entries()) ?? [];
    expect(new Map(entries.map(({ name, manualRolloutID }) => [name, manualRolloutID]))).toEqual(living);
    for (const name of living.keys()) expect(await view.error(name)).toBe("");
    return true;
  }
  for (const input of inputs) await api.create(input);
  for (const name of names) await toggleGroup(name, name.startsWith("cloud") ? "zoned" : "first");
  await world.restart(`${seed}-0.db`);
  await world.until(converged);
  for (let step = 0; step < steps; step++) {
    await pick(moves)();
    await world.wait(pick([0, 5, 20, 100, 1000, 20_000]));
  }
  calm();
  for (const input of inputs) if (!(await api.get(input))) await api.create(input);
  for (const name of clouds) await edit(name, { cloudInstances: { zones: null } });
  await world.until(converged);
  expect(lost, `seed ${seed}`).toEqual([]);
  return revisions;
}
