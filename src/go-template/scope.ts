/** Variables, where an inner declaration hides an outer one until its block ends. */
export class Scope<T> {
  readonly #cells = new Map<string, { value: T }[]>();
  readonly #declared: string[] = [];

  constructor(root: T) {
    this.declare("$", root);
  }

  declare(name: string, value: T): void {
    const cells = this.#cells.get(name) ?? [];
    cells.push({ value });
    this.#cells.set(name, cells);
    this.#declared.push(name);
  }

  find(name: string): { value: T } | undefined {
    return this.#cells.get(name)?.at(-1);
  }

  block<R>(run: () => R): R {
    const mark = this.#declared.length;
    const result = run();
    while (this.#declared.length > mark) this.#cells.get(this.#declared.pop() ?? "")?.pop();
    return result;
  }
}
