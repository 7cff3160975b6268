/** Beyond this many, changes are no longer news but a backlog. */
const FRESH_PLACES = 32;
/** The backlog gets one turn in this many, so it drains under any load. */
const BACKLOG_TURN = 4;

/** A queue without duplicates in which fresh items overtake the backlog. */
export class Lanes<T> {
  readonly #fresh = new Set<T>();
  readonly #backlog = new Set<T>();
  #turn = 0;

  get size(): number {
    return this.#fresh.size + this.#backlog.size;
  }

  get freshSize(): number {
    return this.#fresh.size;
  }

  /** An item that is already here keeps its place, or moves up. */
  add(item: T, fresh: boolean): void {
    if (this.#fresh.has(item)) return;
    if (!fresh) return void this.#backlog.add(item);
    this.#backlog.delete(item);
    this.#fresh.add(item);
    const [oldest] = this.#fresh.size > FRESH_PLACES ? this.#fresh : [];
    if (oldest === undefined) return;
    this.#fresh.delete(oldest);
    this.#backlog.add(oldest);
  }

  delete(item: T): void {
    if (!this.#fresh.delete(item)) this.#backlog.delete(item);
  }

  take(): T | undefined {
    const backlogsTurn = ++this.#turn % BACKLOG_TURN === 0 && this.#backlog.size > 0;
    return takeFirst(backlogsTurn || this.#fresh.size === 0 ? this.#backlog : this.#fresh);
  }

  takeFresh(): T | undefined {
    return takeFirst(this.#fresh);
  }
}

function takeFirst<T>(lane: Set<T>): T | undefined {
  const [item] = lane;
  if (item !== undefined) lane.delete(item);
  return item;
}
