import { fail, Fault, TemplateError } from "./errors.ts";
import { format } from "./format.ts";
import { callFunction } from "./functions.ts";
import { checkSize, DEEPEST_CALL, DEEPEST_NESTING, type Budget } from "./limits.ts";
import { Scope } from "./scope.ts";
import type { Branch, Command, Node, Operand, Pipeline, Templates } from "./syntax.ts";
import { dereferenced, GoMap, integerOf, isTrue, Struct, typeOf, type Value } from "./values.ts";

type Jump = "break" | "continue" | undefined;

export function execute(name: string, templates: Templates, data: Value, budget: Budget): string {
  const execution = new Execution(templates, budget);
  try {
    execution.call(name, data);
    return execution.output;
  } catch (error) {
    throw error instanceof Fault ? new TemplateError("exec", name, execution.line, error.message) : error;
  }
}

class Execution {
  output = "";
  line = 1;
  #bytes = 0;
  #calls = 0;
  #depth = 0;
  #scope = new Scope<Value>(null);

  constructor(
    private readonly templates: Templates,
    private readonly budget: Budget,
  ) {}

  call(name: string, dot: Value): void {
    if (this.#calls++ > DEEPEST_CALL) fail(`templates call one another over ${DEEPEST_CALL} deep`);
    const outer = this.#scope;
    this.#scope = new Scope(dot);
    this.#walk(this.templates.get(name) ?? fail(`there is no template "${name}"`), dot);
    this.#scope = outer;
    this.#calls--;
  }

  #walk(nodes: Node[], dot: Value): Jump {
    this.#enter();
    let jump: Jump;
    for (const node of nodes) if ((jump = this.#node(node, dot))) break;
    this.#depth--;
    return jump;
  }

  #node(node: Node, dot: Value): Jump {
    this.line = node.line;
    this.budget.spend();
    if ("body" in node) return this.#scope.block(() => this.#branch(node, dot));
    if (node.type === "text") this.#write(node.text);
    else if (node.type === "action") this.#action(node.pipeline, dot);
    else if (node.type === "template")
      this.call(node.name, node.pipeline ? this.#pipeline(node.pipeline, dot) : null);
    else return node.type;
    return undefined;
  }

  #action(pipeline: Pipeline, dot: Value): void {
    const value = this.#pipeline(pipeline, dot);
    if (pipeline.variables.length === 0)
      this.#write(value === null ? "<no value>" : format(value, this.budget));
  }

  #branch({ type, pipeline, body, otherwise }: Branch, dot: Value): Jump {
    const value = this.#pipeline(pipeline, dot);
    if (type !== "range")
      return isTrue(value) ? this.#walk(body, type === "with" ? value : dot) : this.#walk(otherwise, dot);
    const { variables } = pipeline;
    let empty = true;
    for (const [key, item] of itemsOf(dereferenced(value), variables.length)) {
      empty = false;
      variables.forEach((name, i) => (this.#variable(name).value = i < variables.length - 1 ? key : item));
      if (this.#scope.block(() => this.#walk(body, item)) === "break") break;
    }
    return empty ? this.#walk(otherwise, dot) : undefined;
  }

  #pipeline({ variables, assigns, commands }: Pipeline, dot: Value): Value {
    this.#enter();
    let piped: Value[] = [];
    for (const command of commands) piped = [this.#command(command, piped, dot)];
    const [value = null] = piped;
    for (const name of variables) {
      if (assigns) this.#variable(name).value = value;
      else this.#scope.declare(name, value);
    }
    this.#depth--;
    return value;
  }

  #command({ head, args }: Command, piped: Value[], dot: Value): Value {
    if (head.type === "literal" && head.value === null) fail("nil is not a command");
    if (head.type !== "function" || head.fields.length > 0)
      return args.length + piped.length > 0
        ? fail("only a function takes arguments")
        : this.#operand(head, dot);
    const { name } = head;
    const values: Value[] = [];
    for (const arg of args) {
      const value = this.#operand(arg, dot);
      if ((name === "and" || name === "or") && isTrue(value) === (name === "or")) return value;
      values.push(value);
    }
    return callFunction(name, values.concat(piped), this.budget);
  }

  #operand(operand: Operand, dot: Value): Value {
    this.budget.spend(1 + operand.fields.length);
    const term = this.#term(operand, dot);
    return term === null ? null : operand.fields.reduce<Value>(fieldOf, term);
  }

  #term(operand: Operand, dot: Value): Value {
    if (operand.type === "dot") return dot;
    if (operand.type === "group") return this.#pipeline(operand.pipeline, dot);
    if (operand.type === "literal") {
      const { value } = operand;
      const overflows = typeof value === "bigint" && BigInt.asIntN(64, value) !== value;
      return overflows ? fail(`${value} overflows int`) : value;
    }
    if (operand.type === "variable") return this.#variable(operand.name).value;
    return callFunction(operand.name, [], this.budget);
  }

  #variable(name: string): { value: Value } {
    return this.#scope.find(name) ?? fail(`${name} is not declared`);
  }

  #enter(): void {
    this.budget.spend();
    if (++this.#depth > DEEPEST_NESTING) fail(`it is nested over ${DEEPEST_NESTING} deep`);
  }

  #write(text: string): void {
    checkSize((this.#bytes += Buffer.byteLength(text)));
    this.output += this.budget.text(text);
  }
}

function fieldOf(receiver: Value, name: string): Value {
  const value = dereferenced(receiver);
  if (value instanceof GoMap) return value.get(name);
  const found = value instanceof Struct ? (value.fields.get(name) ?? value.derived.get(name)) : undefined;
  return found ?? fail(`${typeOf(value)} has no field ${name}`);
}

function* itemsOf(value: Value, variables: number): Generator<[key: Value, item: Value]> {
  const count = integerOf(value);
  if (Array.isArray(value)) for (const [i, item] of value.entries()) yield [BigInt(i), item];
  else if (value instanceof GoMap) yield* value.entries;
  else if (count !== undefined && variables < 2) for (let i = 0n; i < count; i++) yield [i, i];
  else if (value !== null)
    fail(`cannot range over ${typeOf(value)}${variables < 2 ? "" : " with two variables"}`);
}
