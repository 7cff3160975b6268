import type { Client } from "../kube/client.ts";
import { describe } from "../kube/objects.ts";
import { silentLog, type Log } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";
import type { Step } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { sleep, systemClock, type Clock } from "../time/clock.ts";
import type { Actor } from "./actors/actor.ts";
import { Population } from "./actors/population.ts";
import { INITIAL_STATE } from "./actors/position.ts";
import type { Workflow } from "./define/workflow.ts";
import { Leadership } from "./leadership/leadership.ts";
import { Cache } from "./reads/cache.ts";
import type { Role, Services } from "./services.ts";
import { EventRecorder } from "./writes/events.ts";
import { Executor } from "./writes/executor.ts";
import { Scheduler } from "./writes/scheduler.ts";

const SHUTDOWN_GRACE_MS = 5000;

export interface EngineOptions {
  client: Client;
  store: Store;
  workflows: Workflow[];
  /** By default, all. */
  namespaces?: string[];
  role?: Role;
  clock?: Clock;
  log?: Log;
}

export interface RunningWorkflow {
  name: string;
  leadership: Leadership;
  populations: Population[];
}

/** Runs workflows against a cluster. The caller owns the client and the store. */
export class Engine {
  readonly services: Services;
  readonly workflows: RunningWorkflow[];
  /** Told of every step. A listener must be quick, and must not throw. */
  readonly listeners = new Set<(actor: Actor, step: Step) => void>();
  /** Resolves if the cluster turns out not to allow the configuration. */
  readonly refusal: Promise<UserError>;

  constructor({
    client,
    store,
    workflows,
    namespaces,
    role = "elected",
    clock = systemClock,
    log = silentLog,
  }: EngineOptions) {
    const names = workflows.flatMap(({ controllers }) => controllers.map(({ name }) => name));
    const repeated = names.find((name, i) => names.indexOf(name) !== i);
    if (repeated)
      throw new UserError(`Two controllers are called "${repeated}". Rename one, or list it once.`);

    let refuse: Services["refuse"] = () => {};
    this.refusal = new Promise((resolve) => (refuse = resolve));
    const cache = new Cache({ client, clock, log });
    const scheduler = new Scheduler(clock);
    this.services = {
      client,
      clock,
      log,
      store,
      role,
      namespaces,
      cache,
      scheduler,
      refuse,
      executor: new Executor(client, cache, clock),
      events: new EventRecorder({ client, clock, log, scheduler }),
      stepped: (actor, step) => this.#stepped(actor, step),
    };
    this.workflows = workflows.map((workflow) => this.#assemble(workflow));
  }

  get populations(): Population[] {
    return this.workflows.flatMap(({ populations }) => populations);
  }

  /** Why the managed kinds have not all synced. */
  get unsynced(): string | undefined {
    return this.populations.find(({ unsynced }) => unsynced !== undefined)?.unsynced;
  }

  *actors(): Generator<Actor> {
    for (const { actors } of this.populations) yield* actors.values();
  }

  start(): this {
    for (const population of this.populations) population.start();
    for (const { leadership } of this.workflows) leadership.wake();
    return this;
  }

  /** Lets requests in flight end, then hands over the Leases. If one is stuck, the Leases run out instead. */
  async stop(): Promise<void> {
    const { scheduler, clock, cache, store } = this.services;
    const drained = new AbortController();
    void scheduler.stop().then(() => drained.abort());
    await sleep(clock, SHUTDOWN_GRACE_MS, drained.signal);
    // What the last replies taught goes into memory and history. The scheduler sends nothing more.
    for (const actor of this.actors()) if (actor.outbox.outcomes.length > 0) actor.observe();
    store.commit();
    await Promise.all(this.workflows.map(({ leadership }) => leadership.stop(drained.signal.aborted)));
    for (const actor of this.actors()) actor.stop();
    cache.stop();
  }

  #assemble(workflow: Workflow): RunningWorkflow {
    const populations: Population[] = [];
    const leadership = new Leadership(this.services, workflow, {
      interrupted: () => populations.forEach((population) => population.forget()),
      elected: () => populations.forEach((population) => population.elected()),
    });
    for (const controller of workflow.controllers) {
      populations.push(
        new Population(this.services, controller, populations, (namespace) => leadership.leadsIn(namespace)),
      );
    }
    return { name: workflow.name, leadership, populations };
  }

  #stepped(actor: Actor, step: Step): void {
    for (const listener of this.listeners) listener(actor, step);
    if (step.from === step.to) return;
    const [{ log }, { controller }, { from, to, reason }] = [this.services, actor.population, step];
    const [machine, object] = [controller.name, describe(actor.object)];
    const seconds = "manages" in controller ? secondsToReady(actor, step) : undefined;
    if (seconds === undefined) log.debug("transition", { machine, object, from, to, reason });
    else log.info("ready", { machine, object, secondsSinceCreation: seconds });
  }
}

/** The time from an object's creation to a step that makes it ready. One that was found ready has none. */
export function secondsToReady({ createdAt }: Actor, { from, to, at }: Step): number | undefined {
  const became = to.startsWith("ready") && from.startsWith("pending") && from !== INITIAL_STATE;
  return became && createdAt !== undefined ? Math.max(at - createdAt, 0) / 1000 : undefined;
}
