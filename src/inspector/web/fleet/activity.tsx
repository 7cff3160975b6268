import type { ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import { pathOf, phaseOf } from "../../wording.ts";
import { Empty, Panel } from "../parts/panel.tsx";
import { Clock } from "../parts/time.tsx";
import { actorHref } from "../route.ts";

export function Activity({ recent }: Pick<Fleet, "recent">): ReactNode {
  return (
    <Panel title="Latest transitions">
      {recent.length === 0 && <Empty>Nothing has happened yet.</Empty>}
      {recent.map(({ actor, step }) => (
        <a key={step.id} className="line arrives" href={actorHref(actor, step.id)}>
          <i className={`dot ${phaseOf(step.to)}`} />
          <span className="clip">
            {pathOf(actor)}
            <span className="muted note clip">
              {actor.machine} · {step.to}
            </span>
          </span>
          <span className="muted push">
            <Clock at={step.at} />
          </span>
        </a>
      ))}
    </Panel>
  );
}
