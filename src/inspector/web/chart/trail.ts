import type { Outline, Transition } from "../../answers.ts";

/**
 * The transitions that lead to a state. History keeps states and not guards, so where two guards lead to one
 * state, both are given.
 */
export function trailTo(state: string, { states, transitions }: Outline): Set<Transition> {
  const reached = new Set([state]);
  const trail = new Set<Transition>();
  for (const name of reached) {
    for (const parent of states) if (parent.initial === name) reached.add(parent.name);
    for (const transition of transitions) {
      if (transition.to !== name || transition.from === undefined) continue;
      trail.add(transition);
      reached.add(transition.from);
    }
  }
  return trail;
}
