import type { Machine } from "../../engine/define/machine.ts";
import type { Transport } from "../../kube/transport.ts";
import { MortalDaemon, type MortalDaemonOptions } from "../mortal-daemon.ts";
import type { VirtualClock } from "./virtual-clock.ts";

export type EmbeddedDaemonOptions = MortalDaemonOptions;

/** The real engine, as one process of the embedded cluster. */
export class EmbeddedDaemon extends MortalDaemon {
  constructor(
    machines: Machine[],
    network: Transport,
    private readonly clock: VirtualClock,
    options: EmbeddedDaemonOptions,
  ) {
    super(machines, network, clock, options);
  }

  /** As SIGTERM. It runs the clock for as long as that takes. */
  async stop(): Promise<void> {
    if (!this.alive) return;
    let stopped = false;
    const stopping = this.engine.stop().finally(() => (stopped = true));
    // oxlint-disable-next-line no-unmodified-loop-condition -- the clock runs what sets it
    while (!stopped && this.alive) await this.clock.advance(10);
    // It was killed meanwhile, and so never finishes stopping.
    if (!stopped) return;
    await stopping;
    this.engine.services.store.commit();
    this.kill();
  }
}
