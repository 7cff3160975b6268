import { join } from "node:path";
import type { Machine } from "../../engine/define/machine.ts";
import type { EmbeddedCluster } from "../embedded/cluster.ts";
import type { EmbeddedDaemon, EmbeddedDaemonOptions } from "../embedded/daemon.ts";

/** Two replicas, each with its state file. One or both may be down. */
export class Replicas {
  readonly #daemons: (EmbeddedDaemon | undefined)[] = [];
  readonly #files = [0, 1];

  constructor(
    private readonly cluster: EmbeddedCluster,
    private readonly machines: Machine[],
    private readonly options: EmbeddedDaemonOptions,
    private readonly folder: string,
  ) {}

  get alive(): EmbeddedDaemon[] {
    return this.#daemons.flatMap((daemon) => (daemon?.alive ? [daemon] : []));
  }

  /** Kills the replica first, if it runs. */
  restart(replica: 0 | 1, { loseState = false } = {}): void {
    if (this.#daemons[replica]?.alive) this.#daemons[replica].kill();
    if (loseState) this.#files[replica] = Math.max(...this.#files) + 1;
    const state = join(this.folder, `${this.#files[replica]}.db`);
    this.#daemons[replica] = this.cluster.start(this.machines, { ...this.options, state });
  }

  get leader(): EmbeddedDaemon | undefined {
    return this.alive.find(({ engine }) => engine.workflows.some(({ leadership }) => !leadership.obstacle));
  }
}
