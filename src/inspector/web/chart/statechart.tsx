import { useMemo, type ReactNode } from "react";
import type { Outline } from "../../answers.ts";
import { phaseOf, stateLines } from "../../wording.ts";
import { layOut, type Arrow } from "./layout.ts";
import { CHARACTER, HEADER, middle, type PhaseBox, type StateBox } from "./phase-layout.ts";
import { trailTo } from "./trail.ts";
import "./chart.css";

const MARGIN = 4;
const CORNER = 7;

interface Move {
  from: string | undefined;
  to: string;
}

export function Statechart({ outline, from, to }: Move & { outline: Outline }): ReactNode {
  const { width, height, phases, arrows } = useMemo(() => layOut(outline), [outline]);
  const trail = trailTo(to, outline);
  const lit = ({ transition }: Arrow): boolean => trail.has(transition);
  const move = { from: from === to ? undefined : from, to };
  return (
    <figure className={`chart ${phaseOf(to)}`}>
      <svg
        viewBox={`${-MARGIN} ${-MARGIN} ${width + 2 * MARGIN} ${height + 2 * MARGIN}`}
        style={{ maxWidth: width + 2 * MARGIN }}
        role="img"
        aria-label={`The chart, in ${to}`}
      >
        {phases.map((phase) => (
          <Phase key={phase.name} phase={phase} move={move} />
        ))}
        {/* Lit arrows are drawn last, because they share their rail with others. */}
        {[...arrows.filter((arrow) => !lit(arrow)), ...arrows.filter(lit)].map((arrow) => (
          <ArrowLine key={arrows.indexOf(arrow)} arrow={arrow} lit={lit(arrow)} />
        ))}
      </svg>
      <figcaption className="muted">
        <i className="key current" /> this state <i className="key previous" /> the one before
        <span className="push">Guards are tried from the top, and the first that holds wins.</span>
      </figcaption>
    </figure>
  );
}

function roleOf(name: string, { from, to }: Move): string {
  if (name === to) return "current";
  return name === from ? "previous" : "";
}

function Phase({ phase, move }: { phase: PhaseBox; move: Move }): ReactNode {
  const { name, x, y, width, height, entered, states } = phase;
  const within = phaseOf(move.to) === name ? "within" : "";
  return (
    <g transform={`translate(${x} ${y})`} className={name}>
      <g className={`phase ${within} ${roleOf(name, move)}`} data-state={name}>
        <rect width={width} height={height} rx={10} />
        <text x={14} y={HEADER / 2}>
          {name}
        </text>
        <text className="small" x={width - 14} y={HEADER / 2} textAnchor="end">
          {[entered, ...stateLines(phase).slice(1)].filter(Boolean).join(" · ")}
        </text>
      </g>
      {states.map((state) => (
        <State key={state.name} state={state} move={move} />
      ))}
    </g>
  );
}

function State({ state, move }: { state: StateBox; move: Move }): ReactNode {
  const { name, x, y, width, height, deciding, initial, entered } = state;
  const [title, ...effects] = stateLines(state);
  return (
    <g className={`state ${deciding ? "deciding" : ""} ${roleOf(name, move)}`} data-state={name}>
      <rect x={x} y={y} width={width} height={height} rx={deciding ? 12 : 6} />
      <text x={x + 14} y={y + 12.5}>
        {title}
      </text>
      {effects.map((effect, i) => (
        <text key={effect} className="small" x={x + 14} y={y + 26 + i * 13}>
          {effect}
        </text>
      ))}
      {initial && <path className="initial" d={`M${x} ${middle(state)}h-10a3 3 0 1 0 -6 0a3 3 0 1 0 6 0`} />}
      <text
        className="event"
        x={deciding ? x + width + 10 : x - 24}
        y={middle(state)}
        textAnchor={deciding ? "start" : "end"}
      >
        {entered}
      </text>
    </g>
  );
}

function ArrowLine({ arrow: { points, label, transition }, lit }: { arrow: Arrow; lit: boolean }): ReactNode {
  const [[lastX] = [0], [endX, endY] = [0, 0]] = points.slice(-2);
  const back = Math.sign(lastX - endX) * 7;
  const width = transition.label.length * CHARACTER + 8;
  return (
    <g className={`arrow ${lit ? "lit" : ""}`}>
      <path d={rounded(points)} />
      <path className="head" d={`M${endX} ${endY}l${back} -3.5v7z`} />
      <rect x={label.x + 12} y={label.y - 9} width={width} height={18} rx={4} />
      <text x={label.x + 16} y={label.y}>
        {transition.label}
      </text>
    </g>
  );
}

function rounded(points: Arrow["points"]): string {
  const towards = ([x, y]: Arrow["points"][number], [otherX, otherY]: Arrow["points"][number]): string => {
    const step = (distance: number): number => Math.max(Math.min(distance / 2, CORNER), -CORNER);
    return `${x + step(otherX - x)} ${y + step(otherY - y)}`;
  };
  const segments = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.join(" ")}`;
    return `L${towards(point, before)}Q${point.join(" ")} ${towards(point, after)}`;
  });
  return segments.join("");
}
