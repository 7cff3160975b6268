import type { ReactNode } from "react";
import { phaseOf } from "../../wording.ts";

export function StateBadge({ state, paused }: { state: string; paused?: boolean }): ReactNode {
  return (
    <span className="badges">
      <span className={`badge ${phaseOf(state)}`}>{state}</span>
      {paused && <span className="badge paused">paused</span>}
    </span>
  );
}
