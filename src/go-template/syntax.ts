import type { Value } from "./values.ts";

/** A term, and the fields that are read from it in turn. */
export type Operand = { fields: string[] } & (
  | { type: "dot" }
  | { type: "literal"; value: Value }
  | { type: "variable" | "function"; name: string }
  | { type: "group"; pipeline: Pipeline }
);

export interface Command {
  head: Operand;
  args: Operand[];
}

export interface Pipeline {
  variables: string[];
  /** `=`, not `:=`. */
  assigns: boolean;
  commands: Command[];
}

export interface Branch {
  type: "if" | "with" | "range";
  pipeline: Pipeline;
  body: Node[];
  otherwise: Node[];
}

export type Node = { line: number } & (
  | { type: "text"; text: string }
  | { type: "action"; pipeline: Pipeline }
  | { type: "template"; name: string; pipeline?: Pipeline }
  | { type: "break" | "continue" }
  | Branch
);

/** Templates by name: the main one, and those that it defines. */
export type Templates = Map<string, Node[]>;
