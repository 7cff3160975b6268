// A chart is mostly lists of guards that are tried in order. So each list is drawn as a ladder, read from the top,
// with a rung for each guard and the state that it leads to at the rung's end.
import type { Outline, Transition } from "../../answers.ts";
import { stateLines } from "../../wording.ts";

type State = Outline["states"][number];

/** The width of a character of the chart's monospaced font. */
export const CHARACTER = 7.25;
export const HEADER = 36;
const PADDING = 14;
const GAP = 6;
const LINE = 24;
const EFFECT_LINE = 13;
/** From the left of a deciding state to its rail, and from there to the labels. */
const INDENT = 16;
const ARROW = 26;

export interface Box {
  name: string;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface StateBox extends Box {
  invokes: string[];
  initial: boolean;
  /** It has transitions of its own, so no actor rests here. */
  deciding: boolean;
  /** The events that lead here from any state. */
  entered: string;
}

export interface Rung {
  transition: Transition;
  /** Where it leaves the rail, and where the rail starts. */
  x: number;
  y: number;
  top: number;
  /** Its target is at its end. */
  direct: boolean;
}

/** A top-level state. What it holds is placed relative to its corner. */
export interface PhaseBox extends StateBox {
  states: StateBox[];
  rungs: Rung[];
}

export function layOutPhase(phase: State, outline: Outline): PhaseBox {
  const from = ({ name }: State): Transition[] => outline.transitions.filter((edge) => edge.from === name);
  const children = outline.states.filter(({ name }) => name.startsWith(`${phase.name}.`));
  const ladders = [phase, ...children].filter((state) => from(state).length > 0);
  const unplaced = new Map(
    children.filter((state) => !ladders.includes(state)).map((state) => [state.name, state]),
  );
  const guards = ladders.flatMap(from);
  // A state that an event leads to has that event's name where a rung's label would be.
  const loose = [...unplaced.values()].filter(
    (state) => eventsInto(state, outline) !== "" || !guards.some(({ to }) => to === state.name),
  );

  const labels = [...guards.map(({ label }) => label), ...loose.map((state) => eventsInto(state, outline))];
  const column = PADDING + (widest(labels) > 0 ? 2 * INDENT + widest(labels) + ARROW : INDENT);
  const width = widest([...unplaced.values()].flatMap(stateLines)) + 2 * PADDING;
  const [states, rungs]: [StateBox[], Rung[]] = [[], []];
  let y = HEADER;
  function place(state: State, x: number, boxWidth: number): StateBox {
    const height = LINE + state.invokes.length * EFFECT_LINE;
    const roles = { initial: phase.initial === state.name, deciding: ladders.includes(state) };
    const box = { ...state, ...roles, entered: eventsInto(state, outline), x, y, width: boxWidth, height };
    unplaced.delete(state.name);
    states.push(box);
    y += height + GAP;
    return box;
  }

  for (const state of loose) place(state, column, width);
  for (const ladder of ladders) {
    if (ladder !== phase)
      place(
        ladder,
        PADDING + (phase.initial === ladder.name ? INDENT : 0),
        widest(stateLines(ladder)) + 2 * PADDING,
      );
    const top = y - GAP;
    for (const transition of from(ladder)) {
      const target = unplaced.get(transition.to);
      const row = target ? place(target, column, width) : { y, height: LINE };
      if (!target) y += LINE + GAP;
      rungs.push({
        transition,
        x: PADDING + INDENT + (phase.initial === ladder.name ? INDENT / 2 : 0),
        y: middle(row),
        top,
        direct: target !== undefined,
      });
    }
  }
  const entered = eventsInto(phase, outline);
  const title = [phase.name, entered, ...stateLines(phase).slice(1)].join("   ");
  const size = {
    width: Math.max(column + width, widest([title]) + 2 * PADDING) + PADDING,
    height: y === HEADER ? y : y + PADDING - GAP,
  };
  return { ...phase, ...size, x: 0, y: 0, initial: false, deciding: false, entered, states, rungs };
}

export function middle({ y, height }: Pick<Box, "y" | "height">): number {
  return y + height / 2;
}

function eventsInto({ name }: State, { transitions }: Outline): string {
  return transitions
    .filter(({ from, to }) => from === undefined && to === name)
    .map(({ label }) => label)
    .join(", ");
}

function widest(texts: string[]): number {
  return Math.max(0, ...texts.map(({ length }) => length * CHARACTER));
}
