import { fail, Fault, TemplateError } from "./errors.ts";
import { isFunction } from "./functions.ts";
import { lex, type Token } from "./lex.ts";
import { DEEPEST_NESTING } from "./limits.ts";
import { charLiteral, numberLiteral, stringLiteral } from "./literals.ts";
import { Scope } from "./scope.ts";
import type { Branch, Command, Node, Operand, Pipeline, Templates } from "./syntax.ts";
import type { Value } from "./values.ts";

const CONSTANTS = new Map<string, Value>(Object.entries({ true: true, false: false, nil: null }));

export function parse(name: string, source: string): Templates {
  const parser = new Parser(lex(name, source));
  try {
    return parser.file(name);
  } catch (error) {
    throw error instanceof Fault ? new TemplateError("parse", name, parser.line, error.message) : error;
  }
}

/** Recursive descent over the tokens. */
class Parser {
  line = 1;
  readonly #templates: Templates = new Map();
  readonly #ahead: Token[] = [];
  #scope = new Scope(true);
  #loops = 0;
  #depth = 0;

  constructor(private readonly tokens: Iterator<Token, Token | undefined>) {}

  file(name: string): Templates {
    const nodes = this.#nodes();
    if (this.#next().type !== "eof") fail(`unexpected {{${this.#next().text}}}`);
    this.#define(name, nodes);
    return this.#templates;
  }

  /** Up to the end of the text, an `{{else` or an `{{end`. */
  #nodes(): Node[] {
    const nodes: Node[] = [];
    while (this.#peek().type !== "eof" && !this.#sees("{{", "end") && !this.#sees("{{", "else")) {
      const { type, text, line } = this.#next();
      if (type === "text") nodes.push({ type, text, line });
      else if (this.#depth === 0 && this.#accept("define")) this.#definition(this.#name(), "}}");
      else nodes.push(this.#nested(() => this.#action(line)));
    }
    return nodes;
  }

  #action(line: number): Node {
    for (const type of ["if", "with", "range"] as const)
      if (this.#accept(type)) return { line, ...this.#branch(type) };
    for (const type of ["break", "continue"] as const) {
      if (!this.#accept(type)) continue;
      if (this.#loops === 0) fail(`{{${type}}} is outside {{range}}`);
      this.#expect("}}");
      return { line, type };
    }
    const isBlock = this.#accept("block");
    if (!isBlock && !this.#accept("template"))
      return { line, type: "action", pipeline: this.#pipeline("}}") };
    const name = this.#name();
    const pipeline = !isBlock && this.#accept("}}") ? undefined : this.#pipeline("}}");
    if (isBlock) this.#definition(name);
    return { line, type: "template", name, pipeline };
  }

  #branch(type: Branch["type"]): Branch {
    return this.#scope.block(() => {
      const pipeline = this.#pipeline("}}", type === "range" ? 2 : 1);
      this.#loops += Number(type === "range");
      const body = this.#nodes();
      this.#loops -= Number(type === "range");
      if (type !== "range" && this.#accept("{{", "else", type)) {
        const chained = { line: this.line, ...this.#nested(() => this.#branch(type)) };
        return { type, pipeline, body, otherwise: [chained] };
      }
      const otherwise = this.#accept("{{", "else", "}}") ? this.#nodes() : [];
      this.#expect("{{", "end", "}}");
      return { type, pipeline, body, otherwise };
    });
  }

  /** A defined template sees neither the variables nor the loops around it. */
  #definition(name: string, ...opening: string[]): void {
    this.#expect(...opening);
    const outer = [this.#scope, this.#loops] as const;
    [this.#scope, this.#loops] = [new Scope(true), 0];
    const nodes = this.#nested(() => this.#nodes());
    this.#expect("{{", "end", "}}");
    [this.#scope, this.#loops] = outer;
    this.#define(name, nodes);
  }

  #define(name: string, nodes: Node[]): void {
    const isBlank = (list: Node[]): boolean =>
      list.every((node) => node.type === "text" && !node.text.trim());
    const earlier = this.#templates.get(name);
    if (earlier && isBlank(nodes)) return;
    if (earlier && !isBlank(earlier)) fail(`"${name}" is defined twice`);
    this.#templates.set(name, nodes);
  }

  #name(): string {
    const token = this.#next();
    return token.type === "string" ? stringLiteral(token.text) : fail("a template's name must be in quotes");
  }

  #pipeline(closer: string, mostVariables = 1): Pipeline {
    const variables: string[] = [];
    if (this.#peek().type === "variable" && [":=", "=", ","].includes(this.#peek(1).text)) {
      do variables.push(this.#next().text);
      while (this.#accept(",") && this.#peek().type === "variable");
      if (variables.length > mostVariables) fail("too many variables are declared");
    }
    const assigns = variables.length > 0 && this.#accept("=");
    if (variables.length > 0 && !assigns) this.#expect(":=");
    for (const name of variables) this.#scope.declare(name, true);

    const commands = [this.#command()];
    while (this.#accept("|") && !this.#sees(closer)) commands.push(this.#command());
    this.#expect(closer);
    const isValue = ({ head }: Command): boolean =>
      head.type === "literal" || (head.type === "dot" && head.fields.length === 0);
    if (commands.slice(1).some(isValue)) fail("only a function can follow |");
    return { variables, assigns, commands };
  }

  #command(): Command {
    const command: Command = { head: this.#operand(), args: [] };
    while (!["|", ")", "}}"].some((end) => this.#sees(end))) {
      if (!this.#peek().spaced) fail(`unexpected ${this.#next().text}`);
      command.args.push(this.#operand());
    }
    return command;
  }

  #operand(): Operand {
    const operand = this.#term();
    while (this.#peek().type === "field" && !this.#peek().spaced) {
      const { text } = this.#next();
      const bare = operand.type === "literal" || (operand.type === "dot" && operand.fields.length === 0);
      if (bare || text === ".") fail(`unexpected ${text}`);
      operand.fields.push(text.slice(1));
    }
    return operand;
  }

  #term(): Operand {
    const { type, text } = this.#next();
    const literal = (value: Value): Operand => ({ type: "literal", value, fields: [] });
    if (type === "string") return literal(stringLiteral(text));
    if (type === "char") return literal(charLiteral(text));
    if (type === "number") return literal(numberLiteral(text));
    if (type === "field") return { type: "dot", fields: text === "." ? [] : [text.slice(1)] };
    if (type === "variable")
      return this.#scope.find(text) ? { type, name: text, fields: [] } : fail(`${text} is not declared`);
    if (text === "(") return { type: "group", pipeline: this.#nested(() => this.#pipeline(")")), fields: [] };
    if (type !== "word") fail(`a value is missing before ${text}`);
    if (CONSTANTS.has(text)) return literal(CONSTANTS.get(text) ?? null);
    return isFunction(text)
      ? { type: "function", name: text, fields: [] }
      : fail(`there is no function "${text}"`);
  }

  #nested<T>(parsePart: () => T): T {
    if (++this.#depth > DEEPEST_NESTING) fail(`it is nested over ${DEEPEST_NESTING} deep`);
    const part = parsePart();
    this.#depth--;
    return part;
  }

  #peek(offset = 0): Token {
    const end: Token = { type: "eof", text: "", line: this.line, spaced: false };
    while (this.#ahead.length <= offset) this.#ahead.push(this.tokens.next().value ?? end);
    return this.#ahead[offset] ?? end;
  }

  #next(): Token {
    const token = this.#peek();
    this.#ahead.shift();
    this.line = token.line;
    return token;
  }

  #sees(...texts: string[]): boolean {
    return texts.every((text, i) => this.#peek(i).text === text && this.#peek(i).type !== "text");
  }

  #accept(...texts: string[]): boolean {
    if (!this.#sees(...texts)) return false;
    texts.forEach(() => this.#next());
    return true;
  }

  #expect(...texts: string[]): void {
    for (const text of texts) {
      if (!this.#accept(text)) fail(`expected ${texts.join("")}, found ${this.#next().text || "the end"}`);
    }
  }
}
