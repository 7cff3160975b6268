import type { ReactNode } from "react";
import type { ActorSummary } from "../../answers.ts";
import { pathOf, phaseOf } from "../../wording.ts";
import { actorHref } from "../route.ts";

export function StateBadge({ state, paused }: { state: string; paused?: boolean }): ReactNode {
  return (
    <span className="badges">
      <span className={`badge ${phaseOf(state)}`}>{state}</span>
      {paused && <span className="badge paused">paused</span>}
    </span>
  );
}

export function ActorLink({ actor }: { actor: ActorSummary }): ReactNode {
  return (
    <a href={actorHref(actor)}>
      <span className="muted">{actor.kind}</span> {pathOf(actor)}
    </a>
  );
}
