import type { Actor, Step } from "../../../machines/apply/index.ts";
import { printable } from "../../log/log.ts";

const REDRAW_MS = 100;
const MOST_LINES = 10;
const WAITING = /\.(?:progressing|awaitingDeletion|awaitingFinalizers|retrying)$/;

/** What a run waits for: a block that is redrawn on a terminal, and elsewhere a line for each change. */
export class Progress {
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #began = Date.now();
  #shown: string[] = [];

  constructor(
    private readonly stream: Pick<NodeJS.WriteStream, "write" | "isTTY" | "columns" | "rows">,
    private readonly actors: readonly Actor[],
    private readonly nameOf: (actor: Actor) => string,
  ) {
    if (stream.isTTY && process.env.TERM !== "dumb") this.#timer = setInterval(() => this.#draw(), REDRAW_MS);
  }

  stepped(actor: Actor, { to }: Step): void {
    if (!this.#timer && WAITING.test(to)) this.stream.write(`waiting: ${this.#line(actor)}\n`);
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.#shown.length > 0) this.stream.write(`\u001b[${this.#shown.length}A\u001b[J`);
    this.#shown = [];
  }

  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }

  #line(actor: Actor): string {
    return `${this.nameOf(actor)}: ${printable(actor.reason)}`;
  }

  #draw(): void {
    const { actors, stream } = this;
    if (actors.length === 0) return;
    const done = actors.filter(({ state }) => /^(?:ready|deleted)\./.test(state)).length;
    const waiting = actors.filter(({ state }) => WAITING.test(state));
    // A line that wraps, or a block taller than the terminal, could not be taken back.
    const lines = [
      `${done} of ${actors.length} done, ${Math.floor((Date.now() - this.#began) / 1000)} s`,
      ...waiting.slice(0, MOST_LINES).map((actor) => `  ${this.#line(actor)}`),
    ]
      .slice(0, (stream.rows || 24) - 1)
      .map((line) => line.slice(0, (stream.columns || 80) - 1));
    if (lines.join() === this.#shown.join()) return;
    this.clear();
    stream.write(`${lines.join("\n")}\n`);
    this.#shown = lines;
  }
}
