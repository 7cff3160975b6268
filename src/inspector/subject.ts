import type { Actor } from "../engine/actors/actor.ts";
import type { Engine } from "../engine/engine.ts";
import { StateReader } from "../store/reader.ts";
import type { ActorRecord } from "../store/records.ts";
import type { ActorId, Outline } from "./answers.ts";
import { outlineOf, outlineSchema } from "./charts/outline.ts";

const CHART_FACT = "chart:";

/** What the inspector looks at: a running engine, or a state file alone. */
export interface Subject {
  /** The API server's address, or the state file's path. */
  source: string;
  engine?: Engine;
  /** The actors that have not retired. */
  living(): ActorRecord[];
  /** Has every step that has been made so far. */
  reader(): StateReader;
  charts(): Record<string, Outline>;
}

/** Also stores the engine's charts, so that its state file can be inspected with nothing else at hand. */
export function engineSubject(engine: Engine): Subject {
  const { store, client } = engine.services;
  const reader = new StateReader(store.database);
  const charts = Object.fromEntries(
    engine.populations.map(({ controller }) => [controller.name, outlineOf(controller.chart.machine)]),
  );
  for (const [name, chart] of Object.entries(charts)) store.setFact(CHART_FACT + name, JSON.stringify(chart));
  return {
    source: client.transport.server,
    engine,
    living: () =>
      Array.from(engine.actors(), ({ journal: { record }, waitingFor }) =>
        waitingFor === undefined ? record : { ...record, reason: waitingFor },
      ),
    reader() {
      // The store retries a failing disk at its own pace.
      if (store.problem === undefined) store.commit();
      return reader;
    },
    charts: () => ({ ...storedCharts(reader), ...charts }),
  };
}

/** `known` has charts for machines that do not store theirs. */
export function fileSubject(path: string, known: Record<string, Outline> = {}): Subject {
  const reader = StateReader.open(path);
  return {
    source: path,
    living: () => reader.living(),
    reader: () => reader,
    charts: () => ({ ...known, ...storedCharts(reader) }),
  };
}

export function runningActor({ engine }: Subject, { machine, key }: ActorId): Actor | undefined {
  return engine?.populations.find(({ controller }) => controller.name === machine)?.actors.get(key);
}

function storedCharts(reader: StateReader): Record<string, Outline> {
  return Object.fromEntries(
    reader.facts(CHART_FACT).map(([name, json]) => [name, outlineSchema.parse(JSON.parse(json))]),
  );
}
