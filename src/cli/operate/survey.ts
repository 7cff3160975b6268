import { Unknown, type Reads } from "../../engine/define/cluster.ts";
import { Cache } from "../../engine/reads/cache.ts";
import { Reading } from "../../engine/reads/reading.ts";
import { Edges } from "../../engine/reads/tracking.ts";
import type { Client } from "../../kube/client.ts";
import { silentLog } from "../../log/log.ts";
import { sleep, systemClock as clock } from "../../time/clock.ts";

const LONGEST_PAUSE_MS = 1000;

/** Gives a command the reads that `observe` has, so it sees the cluster exactly as a daemon would. */
export class Survey {
  readonly cache: Cache;
  #closed = false;

  constructor(
    readonly client: Client,
    /** The managed namespaces, or `undefined` for all. */
    readonly namespaces: string[] | undefined,
  ) {
    this.cache = new Cache({ client, clock, log: silentLog });
  }

  /** Runs `reads` again until nothing that it needs is still loading. A read that has failed is thrown. */
  async read<T>(reads: (cluster: Reads) => T, scope: "managed" | "everywhere" = "managed"): Promise<T> {
    const namespaces = scope === "managed" ? this.namespaces : undefined;
    let changed = new AbortController();
    const edges = new Edges({ wake: () => changed.abort() });
    for (;;) {
      // Reads run side by side, and one that outlived the command would keep its process alive.
      if (this.#closed) throw new Error("The survey is closed.");
      changed = new AbortController();
      try {
        return reads(new Reading({ cache: this.cache, namespaces }, edges, clock.now()));
      } catch (error) {
        if (!(error instanceof Unknown) || error.failed) throw error;
      } finally {
        edges.commit({ partial: true });
      }
      await sleep(clock, LONGEST_PAUSE_MS, changed.signal);
    }
  }

  close(): void {
    this.#closed = true;
    this.cache.stop();
    this.client.transport.close();
  }
}
