// `watchkeeper/one-shot`: runs a chart with no engine, no standing watch and no store.
import { Position } from "../engine/actors/position.ts";
import { reasonOf } from "../engine/actors/projection.ts";
import type { Chart } from "../engine/define/chart.ts";

export interface Move {
  from: string;
  to: string;
  reason: string;
}

/**
 * The engine's loop for one actor: observe, let the chart decide, perform what its state invokes, observe again.
 * Only `external` effects are performed, and they report failure through the next observation.
 */
export class OneShot<Seen> {
  reason = "";
  readonly #position: Position;
  #settling: Promise<void> = Promise.resolve();

  constructor(
    private readonly chart: Chart<Seen>,
    private readonly observe: () => Seen,
    private readonly moved: (move: Move) => void,
    private readonly signal: AbortSignal,
  ) {
    this.#position = new Position(chart);
  }

  get state(): string {
    return this.#position.state;
  }

  /** Resolves in a state that invokes nothing. Calls queue, so that one effect runs at a time. */
  settle(): Promise<void> {
    return (this.#settling = this.#settling.then(() => this.#run()));
  }

  async #run(): Promise<void> {
    for (;;) {
      const [from, said, seen] = [this.state, this.reason, this.observe()];
      const snapshot = this.#position.send({ type: "observed", seen });
      this.reason = reasonOf(this.chart, this.state, seen);
      if (this.state !== from || this.reason !== said)
        this.moved({ from, to: this.state, reason: this.reason });
      const effect = this.chart.effectsOf(snapshot, seen)[0]?.effect;
      if (effect?.type !== "external") return;
      await effect.run(this.signal);
    }
  }
}
