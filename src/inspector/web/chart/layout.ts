// The first phase stands on the left, and the others in a column on the right. An arrow that does not end on its
// own rung travels along a vertical lane: between the columns, or to the right of both.
import type { Outline, Transition } from "../../answers.ts";
import { isWithin } from "../../wording.ts";
import { HEADER, layOutPhase, middle, type PhaseBox, type Rung } from "./phase-layout.ts";

const GUTTER = 20;
const LANE = 9;
const PHASE_GAP = 16;
const CLEARANCE = 8;

export interface Arrow {
  transition: Transition;
  /** From the rail's start to the target. */
  points: [x: number, y: number][];
  label: { x: number; y: number };
}

export interface Layout {
  width: number;
  height: number;
  phases: PhaseBox[];
  arrows: Arrow[];
}

export function layOut(outline: Outline): Layout {
  const phases = outline.states
    .filter(({ name }) => !name.includes("."))
    .map((phase) => layOutPhase(phase, outline));
  const [left, ...right] = phases;
  if (!left) return { width: 0, height: 0, phases, arrows: [] };
  const detours = phases.flatMap(({ rungs }) => rungs).filter(({ direct }) => !direct);
  const between = ({ transition: { from = "", to } }: Rung): boolean => holds(left, from) || holds(left, to);
  const inner = targetsOf(detours.filter(between));
  const outer = targetsOf(detours.filter((rung) => !between(rung)));

  const x = left.width + 2 * GUTTER + (inner.length - 1) * LANE;
  const width = Math.max(...right.map((phase) => phase.width));
  for (const phase of right) Object.assign(phase, { x, width });
  stack(right, left);

  const laneOf = (rung: Rung): number =>
    between(rung)
      ? left.width + GUTTER + inner.indexOf(rung.transition.to) * LANE
      : x + width + GUTTER + outer.indexOf(rung.transition.to) * LANE;
  return {
    width: x + width + (outer.length > 0 ? GUTTER + outer.length * LANE : 0),
    height: Math.max(...phases.map(({ y, height }) => y + height)),
    phases,
    arrows: phases.flatMap((phase) => phase.rungs.map((rung) => route(rung, phase, phases, laneOf(rung)))),
  };
}

/** Puts each phase level with the first rung that leads into it, where there is room, so that the arrow is straight. */
function stack(column: PhaseBox[], left: PhaseBox): void {
  let rank = 0;
  const wishes = column.map((phase) => {
    const rung = left.rungs.find(({ transition }) => holds(phase, transition.to));
    rank = rung?.y ?? rank;
    return { phase, rank, y: rung ? rung.y - entrance(phase, rung.transition.to).y : 0 };
  });
  let free = 0;
  for (const { phase, y } of wishes.sort((a, b) => a.rank - b.rank)) {
    phase.y = Math.max(free, y);
    while (isMisleading(phase, left)) phase.y++;
    free = phase.y + phase.height + PHASE_GAP;
  }
}

/** An arrow into this phase is level with a rung that leads elsewhere, and the two would read as one line. */
function isMisleading(phase: PhaseBox, left: PhaseBox): boolean {
  const leaving = left.rungs.filter(({ direct }) => !direct);
  return targetsOf(leaving)
    .filter((to) => holds(phase, to))
    .some((to) => {
      const level = phase.y + entrance(phase, to).y;
      return leaving.some(({ transition, y }) => transition.to !== to && Math.abs(y - level) < CLEARANCE);
    });
}

function route(rung: Rung, source: PhaseBox, phases: PhaseBox[], lane: number): Arrow {
  const { transition, direct } = rung;
  const target = phases.find((phase) => holds(phase, transition.to)) ?? source;
  const { left, right, y: level } = entrance(target, transition.to);
  const [x, y, endY] = [source.x + rung.x, source.y + rung.y, target.y + level];
  const endX = target.x + (direct || lane < target.x ? left : right);
  const bends: Arrow["points"] =
    y === endY
      ? []
      : [
          [lane, y],
          [lane, endY],
        ];
  return { transition, label: { x, y }, points: [[x, source.y + rung.top], [x, y], ...bends, [endX, endY]] };
}

/** Where arrows meet a state, relative to its phase. */
function entrance(phase: PhaseBox, name: string): { left: number; right: number; y: number } {
  const box = phase.states.find((state) => state.name === name);
  return box
    ? { left: box.x, right: box.x + box.width, y: middle(box) }
    : { left: 0, right: phase.width, y: HEADER / 2 };
}

function holds(phase: PhaseBox, name: string): boolean {
  return isWithin(name, phase.name);
}

function targetsOf(rungs: Rung[]): string[] {
  return [...new Set(rungs.map(({ transition }) => transition.to))];
}
