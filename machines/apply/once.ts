/** Answers that all of a run's objects share. A failure is not kept, so a retry asks again. */
export class Once<T> {
  readonly #answers = new Map<string, Promise<T>>();

  get(key: string, ask: () => Promise<T>): Promise<T> {
    let answer = this.#answers.get(key);
    if (!answer) {
      this.#answers.set(key, (answer = ask()));
      answer.catch(() => this.#answers.delete(key));
    }
    return answer;
  }
}
