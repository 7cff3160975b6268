/** Beyond this many, changes are no longer news but a backlog. */
const FRESH_PLACES = 32;
/** The backlog gets one turn in this many, so it drains under any load. */
const BACKLOG_TURN = 4;

class Lane<T> extends Set<T> {
  /** It sees what is added later. A new one would first pass over the place of every item that has been taken. */
  #cursor: Iterator<T, undefined> | undefined;

  take(): T | undefined {
    const item = this.size > 0 ? (this.#cursor ??= this.values()).next().value : undefined;
    if (item !== undefined) this.delete(item);
    return item;
  }

  override delete(item: T): boolean {
    const had = super.delete(item);
    // At rest it would hold on to every table that the set outgrows.
    if (this.size === 0) this.#cursor = undefined;
    return had;
  }
}

/** A queue without duplicates in which fresh items overtake the backlog. */
export class Lanes<T> {
  readonly #fresh = new Lane<T>();
  readonly #backlog = new Lane<T>();
  #turn = 0;

  get size(): number {
    return this.#fresh.size + this.#backlog.size;
  }

  get freshSize(): number {
    return this.#fresh.size;
  }

  /** So many are fresh that they are a backlog themselves. */
  get flooded(): boolean {
    return this.#fresh.size >= FRESH_PLACES;
  }

  /** An item that is already here keeps its place, or moves up. */
  add(item: T, fresh: boolean): void {
    if (this.#fresh.has(item)) return;
    if (!fresh) return void this.#backlog.add(item);
    this.#backlog.delete(item);
    this.#fresh.add(item);
    const oldest = this.#fresh.size > FRESH_PLACES ? this.#fresh.take() : undefined;
    if (oldest !== undefined) this.#backlog.add(oldest);
  }

  delete(item: T): void {
    if (!this.#fresh.delete(item)) this.#backlog.delete(item);
  }

  take(): T | undefined {
    const backlogsTurn = ++this.#turn % BACKLOG_TURN === 0 && this.#backlog.size > 0;
    return (backlogsTurn || this.#fresh.size === 0 ? this.#backlog : this.#fresh).take();
  }

  takeFresh(): T | undefined {
    return this.#fresh.take();
  }
}
