import type { Actor } from "../engine/actors/actor.ts";
import { asWorkflow, type Machine } from "../engine/define/machine.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import type { Fields } from "../json/narrow.ts";
import { Client } from "../kube/client.ts";
import type { Transport } from "../kube/transport.ts";
import { idOf } from "../kube/view.ts";
import { IN_MEMORY } from "../store/open.ts";
import type { ActorRecord, Step } from "../store/records.ts";
import { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";

export interface MortalDaemonOptions extends Pick<EngineOptions, "namespaces" | "role" | "log"> {
  /** A state file, to start again from. By default, state is kept in memory. */
  state?: string;
  /** Sections of the configuration file. */
  sections?: Fields;
  /** The daemon's own namespace. */
  namespace?: string;
  env?: Record<string, string>;
}

/** The real engine, inside this process, which can be killed as a process can. */
export class MortalDaemon {
  readonly engine: Engine;
  readonly #death = new AbortController();

  constructor(
    machines: Machine[],
    network: Transport,
    clock: Clock,
    { state = IN_MEMORY, sections = {}, namespace = "default", env = {}, ...options }: MortalDaemonOptions,
  ) {
    const workflows = machines.map(asWorkflow).map((definition) => {
      const settings = definition.settings?.schema.parse(sections[definition.settings.section] ?? {});
      return {
        name: definition.name,
        ...definition.create({ settings, namespace, namespaces: options.namespaces, env }),
      };
    });
    const mortal = mortalClock(clock, this.#death.signal);
    const store = new Store(state, { clock: mortal });
    // The engine would draw a random one, and the run would not replay.
    if (!store.fact("holder")) store.setFact("holder", String(clock.random()).slice(2));
    const client = new Client(mortalTransport(network, this.#death.signal));
    this.engine = new Engine({ ...options, client, store, workflows, clock: mortal }).start();
  }

  get alive(): boolean {
    return !this.#death.signal.aborted;
  }

  /** An actor's state and reason, by `name` or `namespace/name`. */
  actor(machine: string, name: string): ActorRecord | undefined {
    return this.#find(machine, name)?.journal.record;
  }

  history(machine: string, name: string): Step[] {
    return this.engine.services.store.steps(machine, this.actor(machine, name)?.key ?? "");
  }

  /** As SIGKILL: requests on their way still land, Leases run out, and what was not committed is lost. */
  kill(): void {
    const { store, cache } = this.engine.services;
    this.#death.abort();
    cache.stop();
    store.database.close();
    store.close();
  }

  #find(machine: string, name: string): Actor | undefined {
    return [...this.engine.actors()].find(
      ({ population, object }) =>
        population.controller.name === machine &&
        [object.name, idOf(object.namespace, object.name)].includes(name),
    );
  }
}

function mortalClock(clock: Clock, death: AbortSignal): Clock {
  const after: Clock["after"] = (ms, action) => clock.after(ms, () => death.aborted || action());
  return {
    now: () => clock.now(),
    monotonic: () => clock.monotonic(),
    random: () => clock.random(),
    after,
    defer: (action) => void after(0, action),
  };
}

/** A dead process sends nothing and hears nothing. */
function mortalTransport(network: Transport, death: AbortSignal): Transport {
  return {
    server: network.server,
    close: () => {},
    send: (request) =>
      new Promise((resolve, reject) => {
        if (death.aborted) return;
        network.send(request).then(
          (reply) => death.aborted || resolve(reply),
          (error: unknown) => death.aborted || reject(error),
        );
      }),
  };
}
