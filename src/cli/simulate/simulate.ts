import type { Actor } from "../../engine/actors/actor.ts";
import type { Controller } from "../../engine/define/controller.ts";
import { named, type Effect } from "../../engine/define/effects.ts";
import { UserError } from "../../log/user-error.ts";
import { EmbeddedCluster } from "../../testing/embedded/cluster.ts";
import { readConfig } from "../config.ts";
import { loadWorkflows } from "../workflows.ts";
import { netWrites, type Write } from "./changes.ts";
import { loadInputs } from "./inputs.ts";
import type { Report } from "./report.ts";

export interface SimulateFlags {
  filename: string[];
  machines?: string[];
  config?: string;
  namespace: string;
  seconds: number;
}

/** Runs the real engine over the manifests, on the embedded cluster, until it has settled. */
export async function simulate({
  filename,
  namespace,
  seconds,
  config: file,
  machines,
}: SimulateFlags): Promise<Report> {
  const config = readConfig({ config: file, ...(machines && { machines }) });
  const { namespaces, sections } = config;
  const workflows = await loadWorkflows(config.machines, sections, {
    namespace,
    namespaces,
    env: process.env,
  });
  const cluster = new EmbeddedCluster({ now: Date.now(), garbageCollector: true });
  await loadInputs(cluster.server, filename, namespace);
  const before = cluster.server.storage.list();

  const calls: Write[] = [];
  const harmless = workflows.map(({ name, controllers }) => ({
    name,
    create: () => ({ controllers: controllers.map((controller) => withoutExternals(controller, calls)) }),
  }));
  const { engine } = cluster.start(harmless, { namespaces, role: "leader" });
  // The engine lets go of an actor whose object is gone.
  const stepped = new Set<Actor>();
  engine.listeners.add((actor) => stepped.add(actor));
  await cluster.advance(seconds * 1000);
  await cluster.settle();
  const refusal = await Promise.race([engine.refusal, Promise.resolve()]);
  if (refusal) throw refusal;

  const actors = [...new Set([...engine.actors(), ...stepped])].map(({ waitingFor, journal: { record } }) => {
    const { machine, object, state, reason } = record;
    return {
      machine,
      kind: object.kind,
      namespace: object.namespace,
      name: object.name,
      state,
      reason: waitingFor ?? reason,
    };
  });
  if (actors.length === 0) {
    const names = workflows.map(({ name }) => name).join(" or ");
    throw new UserError(
      `None of the objects is managed by ${names}. Check their apiVersion, kind and labels.`,
    );
  }
  const ready = actors.every(({ state }) => /^(ready|deleted)/.test(state));
  return { ready, actors, writes: [...netWrites(before, cluster.server.storage.list()), ...calls] };
}

/** An effect outside the cluster is noted and counts as done. Its code never runs. */
function withoutExternals(controller: Controller, calls: Write[]): Controller {
  const { chart } = controller;
  const harmless = (effect: Effect): Effect =>
    effect.type === "external"
      ? { ...effect, run: async () => void calls.push({ action: "call", name: effect.id }) }
      : effect;
  return {
    ...controller,
    chart: {
      ...chart,
      effectsOf: (snapshot, seen) =>
        chart.effectsOf(snapshot, seen).map(({ name, effect }) => ({ name, effect: harmless(effect) })),
    },
    status: (settled) => named("status", controller.status?.(settled)).map(({ effect }) => harmless(effect)),
  };
}
