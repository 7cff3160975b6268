import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from "xstate";
import { z } from "zod";
import type { Outline, Transition } from "../answers.ts";

/** For an outline from a state file, which any release may have written. */
export const outlineSchema: z.ZodType<Outline> = z.object({
  states: z.array(
    z.object({ name: z.string(), initial: z.string().optional(), invokes: z.array(z.string()) }),
  ),
  transitions: z.array(z.object({ from: z.string().optional(), to: z.string(), label: z.string() })),
});

/** Reads a chart's states and transitions from the machine that runs it. */
export function outlineOf({ root }: AnyStateMachine): Outline {
  const states = descendants(root);
  return {
    states: states.map((state) => ({
      name: nameOf(state),
      initial: state.initial.target.map(nameOf)[0],
      invokes: state.invoke.flatMap(({ src }) => (typeof src === "string" ? [src] : [])),
    })),
    transitions: [root, ...states].flatMap(transitionsOf),
  };
}

function descendants(state: AnyStateNode): AnyStateNode[] {
  return Object.values<AnyStateNode>(state.states).flatMap((child) => [child, ...descendants(child)]);
}

function nameOf(state: AnyStateNode): string {
  return state.path.join(".");
}

function transitionsOf(state: AnyStateNode): Transition[] {
  const declared = [...[...state.transitions.values()].flat(), ...(state.always ?? [])];
  return declared.flatMap((transition) =>
    (transition.target ?? []).map((target) => ({
      from: nameOf(state) || undefined,
      to: nameOf(target),
      label: labelOf(transition),
    })),
  );
}

function labelOf({ eventType, guard }: AnyTransitionDefinition): string {
  const words = [eventType && `on ${eventType}`, typeof guard === "string" && `if ${guard}`];
  return words.filter(Boolean).join(" ") || "otherwise";
}
