import { fail } from "./errors.ts";

export const MOST_STEPS = 1_000_000;
export const DEEPEST_CALL = 100;
/** Actions and parentheses inside one another, across template calls. It keeps the stack from overflowing. */
export const DEEPEST_NESTING = 500;
export const LONGEST_TEXT_BYTES = 1.5 * 2 ** 20;
/** Work on text costs steps too, or a short loop over a long string would run for minutes. */
const CHARACTERS_PER_STEP = 16;

/** What one execution may still spend. */
export class Budget {
  #spent = 0;

  constructor(private readonly steps: number) {}

  spend(steps = 1): void {
    if ((this.#spent += steps) > this.steps) fail(`it takes more than ${this.steps} steps`);
  }

  /** Pays for text that was read or made. */
  text(text: string): string {
    this.spend(text.length / CHARACTERS_PER_STEP);
    if (text.length > LONGEST_TEXT_BYTES / 3) checkSize(Buffer.byteLength(text));
    return text;
  }
}

export function checkSize(bytes: number): void {
  if (bytes > LONGEST_TEXT_BYTES) fail("it makes more than 1.5 MiB of text");
}

/** Joins pieces as they are made, and stops as soon as they are too long. */
export function joined<T>(items: Iterable<T>, piece: (item: T, i: number) => string, separator = ""): string {
  let [text, i] = ["", 0];
  for (const item of items) {
    text += (i > 0 ? separator : "") + piece(item, i++);
    checkSize(text.length);
  }
  return text;
}
