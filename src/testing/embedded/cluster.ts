import { setTimeout as sleep } from "node:timers/promises";
import type { Machine } from "../../engine/define/machine.ts";
import { Client } from "../../kube/client.ts";
import { describe } from "../../kube/objects.ts";
import { UserError } from "../../log/user-error.ts";
import { TestApi } from "../api.ts";
import { EmbeddedDaemon, type EmbeddedDaemonOptions } from "./daemon.ts";
import { directTransport, EmbeddedNetwork } from "./network.ts";
import { EmbeddedServer } from "./server.ts";
import { VirtualClock } from "./virtual-clock.ts";

const TICK_MS = 10;
const LONGEST_SETTLING_MS = 600_000;

export interface EmbeddedOptions {
  /** Decides every delay and every jitter. */
  seed?: number;
  /** The time at which the clock starts. By default, 2030 begins. */
  now?: number;
  /** The longest that a request, a reply or a watch event is on its way. By default, 5. */
  latencyMs?: number;
  /** Deletes an object when its last owner goes. */
  garbageCollector?: boolean;
}

/** A cluster in this process, on a virtual clock. Daemons move only while the clock is run. */
export class EmbeddedCluster {
  readonly clock: VirtualClock;
  readonly server: EmbeddedServer;
  /** Between the daemons and the server: it records their requests, and takes faults. */
  readonly network: EmbeddedNetwork;
  /** Plays the user. Its requests are answered at once, and meet no fault. */
  readonly api: TestApi;
  readonly #daemons: EmbeddedDaemon[] = [];
  #last = { at: 0, what: "" };

  constructor({ seed, now, latencyMs, garbageCollector }: EmbeddedOptions = {}) {
    this.clock = new VirtualClock(seed, now);
    this.server = new EmbeddedServer(this.clock, { garbageCollector });
    this.network = new EmbeddedNetwork(this.server, this.clock, latencyMs);
    this.api = new TestApi(new Client(directTransport(this.server)));
  }

  /** Starts a daemon. Several may run at once, and then elect a leader. */
  start(machines: Machine[], options: EmbeddedDaemonOptions = {}): EmbeddedDaemon {
    const daemon = new EmbeddedDaemon(machines, this.network, this.clock, options);
    daemon.engine.listeners.add(({ object }, { at, to, reason }) => {
      this.#last = { at, what: `${describe(object)} is in ${to}: ${reason}` };
    });
    this.#daemons.push(daemon);
    return daemon;
  }

  /** Lets virtual time pass. */
  advance(ms: number): Promise<void> {
    const end = this.clock.now() + ms;
    return this.#run(() => end - this.clock.now());
  }

  /**
   * Runs until no actor has taken a step for `quietMs`, and nothing is on its way. To outlast every backoff and a
   * Lease's expiry, give 60,000. It throws after ten virtual minutes, or if something was asked that is not modelled.
   */
  async settle(quietMs = 2000): Promise<void> {
    const began = this.clock.now();
    await this.#run(() => {
      const now = this.clock.now();
      const left = Math.max(this.#last.at, began) + quietMs - now;
      if (now - began > LONGEST_SETTLING_MS + quietMs)
        throw new UserError(`The cluster does not settle. ${this.#last.what}`);
      return left > 0 || (!this.network.busy && !this.#working) ? left : TICK_MS;
    });
    if (this.server.refused.size > 0) throw new UserError([...this.server.refused].join("; "));
  }

  async stop(): Promise<void> {
    for (const daemon of this.#daemons) await daemon.stop();
  }

  get #working(): boolean {
    return this.#daemons.some(({ alive, engine }) => alive && !engine.services.scheduler.idle);
  }

  async #run(remainingMs: () => number): Promise<void> {
    for (let left = remainingMs(); left > 0; left = remainingMs()) {
      // An external effect may be doing real I/O, which would time out if virtual time raced ahead of it.
      if (this.#working && !this.network.busy) await sleep(1);
      await this.clock.advance(Math.min(left, this.#working || this.network.busy ? TICK_MS : 1000));
    }
  }
}
