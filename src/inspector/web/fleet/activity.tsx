import type { ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import { kindPhrase, pathOf, phaseOf } from "../../wording.ts";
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
          <span className="move">
            <span className="row">
              <span className="clip">{pathOf(actor)}</span>
              <span className="muted push">
                <Clock at={step.at} />
              </span>
            </span>
            <span className="muted note">
              {kindPhrase(actor)} · {step.to}
            </span>
          </span>
        </a>
      ))}
    </Panel>
  );
}
