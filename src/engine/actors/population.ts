import { messageOf } from "../../json/narrow.ts";
import { describeKind } from "../../kube/discovery.ts";
import { keyText, type ObjectKey } from "../../kube/objects.ts";
import type { Change, Entry } from "../../kube/view.ts";
import { UserError } from "../../log/user-error.ts";
import type { Trigger } from "../../store/records.ts";
import { Unknown } from "../define/cluster.ts";
import type { Controller, KeySource } from "../define/controller.ts";
import { Reading } from "../reads/reading.ts";
import { Edges, type Reader } from "../reads/tracking.ts";
import type { Watched } from "../reads/watched.ts";
import type { Services } from "../services.ts";
import type { Observer } from "../writes/observers.ts";
import { Actor } from "./actor.ts";
import { Census } from "./census.ts";
import { INITIAL_STATE } from "./position.ts";

/** A source whose objects call for actors. Without `keys`, each is managed itself. */
type Origin = Pick<KeySource, "source"> & Partial<KeySource>;

/** The actors of one controller: it restores them, starts one for each new object or key, and lets them go. */
export class Population implements Reader, Observer {
  readonly actors = new Map<string, Actor>();
  /** Why the managed kinds have not synced. */
  unsynced: string | undefined = "Starting.";
  readonly census: Census;
  readonly #edges = new Edges(this);
  readonly #followed = new Map<Watched<unknown>, Origin>();
  #awake = false;

  constructor(
    readonly services: Services,
    readonly controller: Controller,
    /** Every population of the workflow, this one included. */
    readonly siblings: Population[],
    readonly mayWrite: (namespace: string | undefined) => boolean,
  ) {
    this.census = new Census(controller.name);
  }

  start(): void {
    const { controller, services } = this;
    for (const record of services.store.living(controller.name)) {
      const { namespace } = record.object;
      // An earlier run may have managed more namespaces. Their objects are not gone, only someone else's.
      if (namespace && services.namespaces?.includes(namespace) === false) continue;
      this.#add(new Actor(this, record, true)).waitingFor = "Waiting for the managed kinds to be listed.";
    }
    for (const key of "keyed" in controller ? (controller.keyed.always ?? []) : [])
      this.actorFor(key).hurry({ cause: "start" }, false);
    this.wake();
  }

  sibling(name: string): Population {
    const found = this.siblings.find(({ controller }) => controller.name === name && "keyed" in controller);
    if (!found) throw new Error(`the workflow has no keyed controller called "${name}"`);
    return found;
  }

  /** The actor for a key or, given a uid, for an object. The caller wakes it. */
  actorFor(object: ObjectKey, uid?: string): Actor {
    const { store, clock } = this.services;
    const [machine, key] = [this.controller.name, uid ?? keyText(object)];
    const existing = this.actors.get(key);
    if (existing) return existing;
    const stored = store.find(machine, key);
    const fresh = {
      machine,
      key,
      object,
      uid: uid ?? "",
      state: INITIAL_STATE,
      since: clock.now(),
      reason: "",
    };
    return this.#add(new Actor(this, stored ?? fresh, stored !== undefined));
  }

  memoryFrom(stored: unknown): unknown {
    const { memory, name } = this.controller;
    try {
      return stored === undefined ? memory?.initial : memory?.schema.parse(stored);
    } catch (error) {
      this.services.log.warn("stored memory no longer fits, and is dropped", {
        machine: name,
        error: messageOf(error),
      });
      return memory?.initial;
    }
  }

  afterFailover(remembered: unknown): unknown {
    const { memory } = this.controller;
    return memory?.afterFailover?.(remembered) ?? memory?.initial;
  }

  /** Another process has led, so what actors remember of their own writes may be out of date. */
  forget(): void {
    for (const actor of this.actors.values()) {
      actor.memory = this.afterFailover(actor.memory);
      actor.outbox.outcomes = [];
      actor.outbox.ledger.waive();
      actor.outbox.awaitsLease = true;
      actor.journal.remember(actor.memory);
    }
  }

  elected(): void {
    const trigger = { cause: "elected" };
    for (const actor of this.actors.values()) if (actor.outbox.awaitsLease) actor.hurry(trigger, false);
  }

  retired(actor: Actor): void {
    this.actors.delete(actor.journal.record.key);
  }

  wake(): void {
    this.services.scheduler.observers.add(this, true);
  }

  /** Follows the watches of the managed kinds, which change as CRDs come and go. */
  observe(): void {
    const { controller, services } = this;
    const reading = new Reading(services, this.#edges, services.clock.now());
    const origins: Origin[] =
      "keyed" in controller ? (controller.keyed.from ?? []) : [{ source: controller.manages }];
    const current = new Set<Watched<unknown>>();
    const problems: string[] = [];
    const unknowns: Unknown[] = [];
    const attempt = (read: () => void): void => {
      try {
        read();
      } catch (error) {
        if (!(error instanceof Unknown)) throw error;
        problems.push(error.message);
        unknowns.push(error);
      }
    };
    for (const origin of origins) {
      attempt(() => {
        const resource = reading.served(origin.source.kind);
        const kind = describeKind(origin.source.kind);
        if (!resource && !origin.keys) problems.push(`${kind} is not served. Install its CRD.`);
        if (resource?.namespaced === false && services.namespaces) {
          return services.refuse(
            new UserError(`${controller.name} manages ${kind}, which has no namespace. Drop --namespace.`),
          );
        }
        for (const watched of reading.watched(origin.source)) {
          current.add(watched);
          attempt(() => this.#follow(watched, origin));
        }
      });
    }
    for (const watched of this.#followed.keys()) {
      if (!current.has(watched) && watched.followers.delete(this)) this.#followed.delete(watched);
    }
    this.#edges.commit();
    this.unsynced = problems[0];
    this.census.setListed(unknowns.length === 0);
    if (unknowns.every(({ failed }) => failed)) this.#wakeRestored();
  }

  changed(watched: Watched<unknown>, change: Change<unknown>): void {
    const { before, after, listed } = change;
    const keyed = this.#followed.get(watched)?.keys !== undefined;
    // A managed object's own actor reads it, and so needs no word from here.
    if (!keyed && (!after || this.actors.has(after.uid))) return;
    for (const entry of keyed ? [before, after] : [after])
      if (entry) this.#spawn(watched, entry, watched.triggerOf(change), !listed);
  }

  /** Once, when the lists have come or failed. Any earlier, each actor would only find that it must wait. */
  #wakeRestored(): void {
    if (this.#awake) return;
    this.#awake = true;
    const trigger = { cause: "start" };
    for (const actor of this.actors.values()) if (actor.restoring) actor.hurry(trigger, false);
  }

  #follow(watched: Watched<unknown>, origin: Origin): void {
    watched.hold(this.#edges);
    if (this.#followed.has(watched)) return;
    this.#followed.set(watched, origin);
    watched.followers.add(this);
    const trigger = { cause: "listed" };
    for (const entry of watched.view.entries.values()) this.#spawn(watched, entry, trigger, false);
  }

  #spawn(watched: Watched<unknown>, entry: Entry<unknown>, trigger: Trigger, fresh: boolean): void {
    const origin = this.#followed.get(watched);
    if (!origin?.keys) return this.actorFor(watched.keyOf(entry), entry.uid).hurry(trigger, fresh);
    try {
      for (const key of origin.keys(watched.valueIn(entry))) {
        if (!this.actors.has(keyText(key))) this.actorFor(key).hurry(trigger, fresh);
      }
    } catch (error) {
      this.services.log.error("cannot derive keys", {
        machine: this.controller.name,
        name: entry.name,
        error: messageOf(error),
      });
    }
  }

  #add(actor: Actor): Actor {
    this.actors.set(actor.journal.record.key, actor);
    this.census.add(actor);
    return actor;
  }
}
