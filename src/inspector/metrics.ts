import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { secondsToReady, type Engine } from "../engine/engine.ts";

type Sample = { labels: Record<string, string>; value: number };

/** The daemon's Prometheus metrics. None of the engine's has a label that grows with the number of objects. */
export function createMetrics(engine: Engine): Registry {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 200 });

  /** A gauge that is worked out when it is scraped. Samples with equal labels add up. */
  function gauge(name: string, help: string, labelNames: string[], samples: () => Sample[]): void {
    registry.registerMetric(
      new Gauge({
        name,
        help,
        labelNames,
        registers: [],
        collect() {
          this.reset();
          for (const { labels, value } of samples()) this.inc(labels, value);
        },
      }),
    );
  }

  const { scheduler, cache, store } = engine.services;
  gauge("watchkeeper_actors", "Actors by state.", ["machine", "state"], () =>
    [...engine.actors()].map(({ journal: { record } }) => ({
      labels: { machine: record.machine, state: record.state },
      value: 1,
    })),
  );
  gauge("watchkeeper_leader", "1 while this process may write.", ["workflow"], () =>
    engine.workflows.map(({ name, leadership }) => ({
      labels: { workflow: name },
      value: Number(leadership.leading),
    })),
  );
  gauge(
    "watchkeeper_queue_depth",
    "Actors waiting to observe or write, and requests in flight.",
    ["queue"],
    () => Object.entries(scheduler.depths).map(([queue, value]) => ({ labels: { queue }, value })),
  );
  gauge("watchkeeper_watches", "Watches by kind and health.", ["kind", "health"], () =>
    cache.watches.map(({ feed }) => ({
      labels: { kind: feed.selection.resource.kind, health: feed.error ? "down" : "up" },
      value: 1,
    })),
  );
  gauge("watchkeeper_store_failing", "1 while the state file cannot be written.", [], () => [
    { labels: {}, value: Number(store.problem !== undefined) },
  ]);
  for (const { controller, actors } of engine.populations) {
    for (const own of controller.gauges ?? []) {
      gauge(own.name, own.help, own.labels, () =>
        [...actors.values()].flatMap(({ current }) => (current ? own.samples(current.seen) : [])),
      );
    }
  }

  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers });
  const histogram = (name: string, help: string, buckets: number[]): Histogram =>
    new Histogram({ name, help, buckets, labelNames: ["machine"], registers });
  const transitions = counter("watchkeeper_transitions_total", "Transitions, by the state entered.", [
    "machine",
    "state",
  ]);
  const effects = counter("watchkeeper_effects_total", "Effects by HTTP status; 0 is no reply.", [
    "machine",
    "effect",
    "status",
  ]);
  const effectTime = histogram(
    "watchkeeper_effect_seconds",
    "Time that effects took.",
    [0.01, 0.05, 0.25, 1, 5, 30],
  );
  const readyTime = histogram(
    "watchkeeper_time_to_ready_seconds",
    "Time from creation to ready.",
    [1, 2, 5, 15, 60, 300, 3600],
  );

  engine.listeners.add((actor, step) => {
    const machine = actor.population.controller.name;
    if (step.from !== step.to) transitions.inc({ machine, state: step.to });
    for (const { name, status, ms } of step.effects) {
      if (status === undefined || ms === undefined) continue;
      effects.inc({ machine, effect: name, status });
      effectTime.observe({ machine }, ms / 1000);
    }
    const seconds = secondsToReady(actor, step);
    if (seconds !== undefined) readyTime.observe({ machine }, seconds);
  });
  return registry;
}
