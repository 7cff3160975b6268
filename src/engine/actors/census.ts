import { Topic, type Dependency, type Edges } from "../reads/tracking.ts";
import type { Actor } from "./actor.ts";

/** Whether every actor of a controller exists and has been observed, as a tracked read. */
export class Census extends Topic {
  #listed = false;
  readonly #unobserved = new Set<Actor>();

  constructor(private readonly machine: string) {
    super();
  }

  /** Becoming incomplete again is no reason to wake, so only a reader that was told no gets an edge. */
  isComplete(edges: Edges): boolean {
    if (!this.#complete) edges.add(this, "");
    return this.#complete;
  }

  setListed(listed: boolean): void {
    this.#listed = listed;
    this.#announce();
  }

  add(actor: Actor): void {
    this.#unobserved.add(actor);
  }

  observed(actor: Actor): void {
    if (this.#unobserved.delete(actor)) this.#announce();
  }

  describe(): Dependency {
    return { label: `every ${this.machine} having been observed` };
  }

  get #complete(): boolean {
    return this.#listed && this.#unobserved.size === 0;
  }

  #announce(): void {
    if (this.#complete) this.wake("", { cause: `every ${this.machine} was observed` });
  }
}
