import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Actor } from "../engine/actors/actor.ts";
import type { Gauge as Declared } from "../engine/define/controller.ts";
import { secondsToReady, type Engine } from "../engine/engine.ts";
import { VERSION } from "../package.ts";

type Samples = ReturnType<Declared<unknown>["samples"]>;

/** Worked out when Prometheus asks. None has a label that grows with the number of objects. */
const GAUGES: Declared<Engine>[] = [
  {
    name: "watchkeeper_build_info",
    help: "1, with the version.",
    labels: ["version"],
    samples: () => [{ labels: { version: VERSION }, value: 1 }],
  },
  {
    name: "watchkeeper_actors",
    help: "Actors by state.",
    labels: ["machine", "state"],
    samples: (engine) => byState(engine, (group) => group.length),
  },
  {
    name: "watchkeeper_longest_in_state_seconds",
    help: "The longest that an actor which is not paused has been in a state.",
    labels: ["machine", "state"],
    samples(engine) {
      const now = engine.services.clock.now();
      const earlier = (earliest: number, { journal: { record } }: Actor): number =>
        record.paused ? earliest : Math.min(earliest, record.since);
      return byState(engine, (group) => (now - group.reduce(earlier, now)) / 1000);
    },
  },
  {
    name: "watchkeeper_leader",
    help: "1 while this process may write.",
    labels: ["workflow"],
    samples: ({ workflows }) =>
      workflows.map(({ name, leadership }) => ({
        labels: { workflow: name },
        value: Number(leadership.leading),
      })),
  },
  {
    name: "watchkeeper_synced",
    help: "1 once the managed kinds have been listed.",
    labels: ["machine"],
    samples: ({ populations }) =>
      populations.map(({ controller, unsynced }) => ({
        labels: { machine: controller.name },
        value: Number(unsynced === undefined),
      })),
  },
  {
    name: "watchkeeper_queue_depth",
    help: "Actors waiting to observe or write, and requests in flight.",
    labels: ["queue"],
    samples: ({ services }) =>
      Object.entries(services.scheduler.depths).map(([queue, value]) => ({ labels: { queue }, value })),
  },
  {
    name: "watchkeeper_watches",
    help: "Watches by kind and health.",
    labels: ["kind", "health"],
    samples: ({ services }) =>
      services.cache.watches.map(({ feed }) => ({
        labels: { kind: feed.selection.resource.kind, health: feed.error ? "down" : "up" },
        value: 1,
      })),
  },
  {
    name: "watchkeeper_store_failing",
    help: "1 while the state file cannot be written.",
    labels: [],
    samples: ({ services }) => [{ labels: {}, value: Number(services.store.problem !== undefined) }],
  },
];

/** The daemon's Prometheus metrics: the process's, the engine's, and the gauges that controllers declare. */
export function createMetrics(engine: Engine): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 200 });
  for (const gauge of GAUGES) addGauge(registry, gauge, () => [engine]);
  for (const { controller, actors } of engine.populations) {
    const observations = (): unknown[] =>
      [...actors.values()].flatMap(({ current }) => (current ? [current.seen] : []));
    for (const gauge of controller.gauges ?? []) addGauge(registry, gauge, observations);
  }
  countSteps(engine, [registry]);
  timeToReady(engine, [registry]);
  return registry;
}

/** Samples with equal labels add up. */
function addGauge<T>(registry: Registry, declared: Declared<T>, subjects: () => T[]): void {
  const { name, help, labels: labelNames } = declared;
  registry.registerMetric(
    new Gauge({
      name,
      help,
      labelNames,
      registers: [],
      collect() {
        this.reset();
        for (const subject of subjects())
          for (const { labels, value } of declared.samples(subject)) this.inc(labels, value);
      },
    }),
  );
}

function byState({ populations }: Engine, measure: (group: Actor[]) => number): Samples {
  return populations.flatMap(({ controller, actors }) => {
    const groups = new Map<string, Actor[]>();
    for (const actor of actors.values()) {
      const { state } = actor.journal.record;
      if (!groups.get(state)?.push(actor)) groups.set(state, [actor]);
    }
    return [...groups].map(([state, group]) => ({
      labels: { machine: controller.name, state },
      value: measure(group),
    }));
  });
}

function countSteps(engine: Engine, registers: Registry[]): void {
  const transitions = new Counter({
    name: "watchkeeper_transitions_total",
    help: "Transitions, by the state entered.",
    labelNames: ["machine", "state"],
    registers,
  });
  const effects = new Counter({
    name: "watchkeeper_effects_total",
    help: "Effects by HTTP status; 0 is no reply.",
    labelNames: ["machine", "effect", "status"],
    registers,
  });
  const effectTime = new Histogram({
    name: "watchkeeper_effect_seconds",
    help: "Time that effects took.",
    labelNames: ["machine"],
    buckets: [0.01, 0.05, 0.25, 1, 5, 30],
    registers,
  });
  engine.listeners.add((actor, step) => {
    const machine = actor.population.controller.name;
    if (step.from !== step.to) transitions.inc({ machine, state: step.to });
    for (const { name, status, ms } of step.effects) {
      if (status === undefined || ms === undefined) continue;
      effects.inc({ machine, effect: name, status });
      effectTime.observe({ machine }, ms / 1000);
    }
  });
}

/** An object counts once, and only if it is newer than this process: an old one that recovers would report its age. */
function timeToReady(engine: Engine, registers: Registry[]): void {
  const histogram = new Histogram({
    name: "watchkeeper_time_to_ready_seconds",
    help: "Time from an object's creation until it is first ready.",
    labelNames: ["machine"],
    buckets: [1, 2, 5, 15, 60, 300, 3600],
    registers,
  });
  // Creation times are in whole seconds.
  const startedAt = Math.floor(engine.services.clock.now() / 1000) * 1000;
  const counted = new WeakSet<Actor>();
  engine.listeners.add((actor, step) => {
    if (!step.to.startsWith("ready") || counted.has(actor) || (actor.createdAt ?? 0) < startedAt) return;
    counted.add(actor);
    const seconds = secondsToReady(actor, step);
    if (seconds !== undefined) histogram.observe({ machine: actor.population.controller.name }, seconds);
  });
}
