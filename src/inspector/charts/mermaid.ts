import type { Outline } from "../answers.ts";
import { stateLines } from "../wording.ts";

const ANY_STATE = "any_state";

/** A Mermaid state diagram. Guards are numbered in the order in which they are tried. */
export function toMermaid({ states, transitions }: Outline): string {
  const ids = new Map(
    states.map(({ name }, i) => [name, /^[a-z.]+$/i.test(name) ? identifier(name) : `s${i}`]),
  );

  function declare(parent: string, indent: string): string[] {
    return states
      .filter(({ name }) => name.replace(/\.?[^.]*$/, "") === parent)
      .flatMap(({ name, initial, invokes }) => {
        const label = stateLines({ name, invokes }).map(escape);
        const head = `${indent}state "${label.join("<br>")}" as ${ids.get(name)}`;
        if (initial === undefined) return [head];
        const inner = `${indent}  `;
        const body = [`${inner}direction LR`, ...declare(name, inner), `${inner}[*] --> ${ids.get(initial)}`];
        return [`${head} {`, ...body, `${indent}}`];
      });
  }

  const arrows = transitions.map((transition) => {
    const { from, to, label } = transition;
    if (from === undefined) return `  ${ANY_STATE} --> ${ids.get(to)}: ${escape(label)}`;
    const place = transitions.filter((other) => other.from === from).indexOf(transition) + 1;
    return `  ${ids.get(from)} --> ${ids.get(to)}: (${place}) ${escape(label)}`;
  });
  const head = ["stateDiagram-v2", "  direction LR", `  state "any state" as ${ANY_STATE}`];
  return [...head, ...declare("", "  "), ...arrows].join("\n");
}

function identifier(name: string): string {
  return name.replaceAll(".", "_");
}

function escape(text: string): string {
  return text.replace(/[^\w .-]/gu, (character) => `#${character.codePointAt(0)};`);
}
