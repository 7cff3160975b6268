// Go's text/template, with `missingkey=zero` and the builtin functions only.
import { execute } from "./execute.ts";
import { Budget, MOST_STEPS } from "./limits.ts";
import { parse } from "./parse.ts";
import type { Value } from "./values.ts";

export { TemplateError } from "./errors.ts";
export { MOST_STEPS } from "./limits.ts";
export { GoMap, Pointer, Struct, Unsigned, type Value } from "./values.ts";

/** Gives the text, or throws a `TemplateError`. Time and memory are bounded whatever the template says. */
export function render(name: string, source: string, data: Value, steps = MOST_STEPS): string {
  return execute(name, parse(name, source), data, new Budget(Math.min(steps, MOST_STEPS)));
}
