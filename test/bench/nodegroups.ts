// The engine runs in this process, so that its wake-ups can be counted, against a real control plane.
// Arguments: [GROUPS]
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readConfig } from "../../dist/src/cli/config.js";
import { startDaemon } from "../../dist/src/cli/daemon.js";
import { Pass } from "../../dist/src/engine/actors/pass.js";
import { silentLog } from "../../dist/src/log/log.js";
import { eventually, startControlPlane } from "../../dist/src/testing/index.js";
import { updateEpoch } from "../../dist/machines/nodegroup/epoch.js";
import * as make from "../machines/nodegroup/fixtures.ts";
import { print } from "./support/report.ts";
import { forAll } from "./support/timing.ts";

const count = Number(process.argv[2] ?? 1000);
const PER_CLASS = 10;

// Names whose epoch does not end during the run, so that every write is one that the run caused.
const names: string[] = [];
for (let i = 0, now = Math.floor(Date.now() / 1000); names.length < count; i++)
  if (updateEpoch(make.UUID, `group-${i}`, now) > now + 900) names.push(`group-${i}`);

const woken = new Set<string>();
const { run } = Pass.prototype;
Pass.prototype.run = function (memory) {
  const { population, object } = Object(this).actor;
  if (population.controller.name === "nodegroup") woken.add(object.name);
  return run.call(this, memory);
};

const plane = await startControlPlane();
const { api } = plane;
const config = readConfig({
  machines: ["nodegroup"],
  kubeconfig: plane.kubeconfig,
  state: join(plane.folder, "state.db"),
  listen: "127.0.0.1:0",
});
let daemon: Awaited<ReturnType<typeof startDaemon>> | undefined;
let effects: string[] = [];
let lastStepAt = 0;

async function start() {
  daemon = await startDaemon(config, { log: silentLog });
  daemon.engine.listeners.add((_, step) => {
    effects.push(...step.effects.map(({ name }) => name));
    lastStepAt = performance.now();
  });
}

async function measure(phase: string, act: () => Promise<unknown>) {
  woken.clear();
  effects = [];
  const [began, cpu] = [(lastStepAt = performance.now()), process.cpuUsage()];
  await act();
  await sleep(1000);
  await eventually(() => {
    const { engine } = daemon!;
    const ready = [...engine.actors()].filter(
      (actor) => actor.journal.record.state.startsWith("ready") && !actor.waitingFor,
    );
    return (
      ready.length === count + 2 && engine.services.scheduler.idle && performance.now() - lastStepAt > 500
    );
  }, 240_000);
  const { user, system } = process.cpuUsage(cpu);
  const result = {
    groupsWoken: woken.size,
    outputWrites: effects.filter((name) => ["createOutput", "updateOutput"].includes(name)).length,
    statusWrites: effects.filter((name) => name === "status").length,
    ms: Math.round(lastStepAt - began),
    cpuMs: Math.round((user + system) / 1000),
  };
  print(phase, result);
  return result;
}

try {
  await api.install(make.OWN_CRDS);
  await api.createNamespace(make.MACHINES_NAMESPACE);
  const classOf = (i: number) => `class-${Math.floor(i / PER_CLASS)}`;
  const objects = [
    make.globals({ global: { discovery: { clusterUUID: make.UUID } } }),
    make.provider(),
    ...[...new Set(names.map((_, i) => classOf(i)))].map((name) => make.instanceClass(name)),
    ...names.map((name, i) => make.cloudGroup(name, {}, classOf(i))),
  ];
  await forAll(objects, (object) => api.create(object));

  await measure("first output", start);
  for (const diskSizeGb of [50, 60, 70]) {
    const result = await measure("class change", () =>
      api.patch(make.instanceClass(classOf(0)), { spec: { diskSizeGb } }),
    );
    assert.deepEqual([result.groupsWoken, result.outputWrites, result.statusWrites], [PER_CLASS, 1, 0]);
  }
  await measure("node count", () => api.patchStatus(make.staticGroup(names[0]!), { nodes: 3 }));
  await measure("new MachineDeployment", () => api.create(make.machines(names[0]!, "a")));
  await measure("new zone for all", () =>
    api.patch(make.provider(), make.provider(undefined, ["a", "b", "c", "d"])),
  );
  await daemon?.stop();
  await measure("restart", start);
} finally {
  await daemon?.stop();
  await plane.stop();
}
