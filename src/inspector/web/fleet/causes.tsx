import type { ReactNode } from "react";
import { keyText } from "../../../kube/objects.ts";
import type { Cause } from "../../answers.ts";
import { actorPhrase, causePhrase, otherCausesPhrase, phaseOf } from "../../wording.ts";
import { Panel } from "../parts/panel.tsx";
import { Age } from "../parts/time.tsx";
import { actorHref, fleetHref } from "../route.ts";

export function Causes({ causes, stuck }: { causes: Cause[]; stuck: number }): ReactNode {
  const others = otherCausesPhrase({ causes, stuck });
  return (
    <Panel title="Waiting, by cause" aside={others && <a href={fleetHref({ show: "stuck" })}>{others}</a>}>
      <div className="causes">
        {causes.map((cause) => (
          <CauseRow key={groupHref(cause)} cause={cause} />
        ))}
      </div>
    </Panel>
  );
}

function CauseRow({ cause }: { cause: Cause }): ReactNode {
  const { count, oldest } = cause;
  return (
    <a className="line cause" href={count === 1 ? actorHref(oldest) : groupHref(cause)}>
      <b className={`tally ${oldest.paused ? "paused" : phaseOf(oldest.state)}`}>{count.toLocaleString()}</b>{" "}
      <span className="clip">
        <strong>{causePhrase(cause)}</strong>
        <span className="muted note clip">
          {actorPhrase(oldest)}: {oldest.reason}
        </span>
      </span>
      <span className="muted push">
        <Age since={oldest.since} />
      </span>
    </a>
  );
}

function groupHref({ blocker, oldest: { machine, state, paused } }: Cause): string {
  if (paused) return fleetHref({ machine, show: "paused" });
  return fleetHref({ machine, state, blocker: blocker ? keyText(blocker) : "", show: "stuck" });
}
