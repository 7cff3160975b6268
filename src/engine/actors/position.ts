import { createActor, type AnyActorRef, type AnyMachineSnapshot } from "xstate";
import type { Chart, ChartEvent } from "../define/chart.ts";

export const INITIAL_STATE = "pending.syncing";

/** A running statechart. Where XState would stop for good or raise an uncaught exception, this throws and goes on. */
export class Position {
  #actor: AnyActorRef | undefined;
  #error: { thrown: unknown } | undefined;

  /** `state` must be one that the chart has. */
  constructor(
    private readonly chart: Chart,
    public state = INITIAL_STATE,
  ) {}

  send(event: ChartEvent<unknown>): AnyMachineSnapshot {
    const actor = (this.#actor ??= this.#start());
    actor.send(event);
    const error = this.#error;
    if (error) {
      this.#actor = this.#error = undefined;
      throw error.thrown;
    }
    this.state = this.chart.stateOf(actor.getSnapshot());
    return actor.getSnapshot();
  }

  #start(): AnyActorRef {
    const actor = createActor(this.chart.machine, { snapshot: this.chart.snapshotIn(this.state) });
    actor.subscribe({ error: (thrown) => (this.#error = { thrown }) });
    return actor.start();
  }
}
