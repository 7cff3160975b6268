import type { ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import { phaseOf } from "../../wording.ts";
import { fleetHref } from "../route.ts";

export function MachineCard({ name, total, states }: Fleet["machines"][number]): ReactNode {
  const counts = Object.entries(states);
  return (
    <section className="panel machine" aria-label={`Machine ${name}`}>
      <a className="row" href={fleetHref({ machine: name })}>
        <h2>{name}</h2>
        <strong className="push">{total.toLocaleString()}</strong>
      </a>
      <div className="bar">
        {counts.map(([state, count]) => (
          <i key={state} className={phaseOf(state)} style={{ flexGrow: count }} />
        ))}
      </div>
      {counts.map(([state, count]) => (
        <a key={state} className="row count" href={fleetHref({ machine: name, state })} title={state}>
          <i className={`dot ${phaseOf(state)}`} />
          <span className="clip">{state}</span>
          <span className="push">{count.toLocaleString()}</span>
        </a>
      ))}
    </section>
  );
}
