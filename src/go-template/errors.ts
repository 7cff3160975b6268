/** A template that cannot be parsed, or that fails as it runs. */
export class TemplateError extends Error {
  constructor(
    readonly phase: "parse" | "exec",
    readonly template: string,
    /** Counts from 1. */
    readonly line: number,
    problem: string,
  ) {
    super(`template ${template}, line ${line}: ${problem}`);
  }
}

/** Thrown where the position is not known. The parser and the executor turn it into a {@link TemplateError}. */
export class Fault extends Error {}

export function fail(problem: string): never {
  throw new Fault(problem.slice(0, 200));
}
