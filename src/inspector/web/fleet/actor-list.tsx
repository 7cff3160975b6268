import { useEffect, useRef, useState, type ReactNode } from "react";
import type { ActorSummary, Fleet } from "../../answers.ts";
import { kindPhrase, pathOf } from "../../wording.ts";
import { usePoll } from "../api.ts";
import { useKeys } from "../keys.ts";
import { Empty, Panel } from "../parts/panel.tsx";
import { StateBadge } from "../parts/state.tsx";
import { Age } from "../parts/time.tsx";
import { actorHref, fleetHref, type Params } from "../route.ts";
import { Filters } from "./filters.tsx";

const PAGE = 50;
const MOST_ROWS = 1000;

export function ActorList({ fleet, filters }: { fleet: Fleet; filters: Params }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const { data, problem } = usePoll("actors", { ...filters, order: "stuck", limit }, 1000);
  const panel = useRef<HTMLDivElement>(null);
  const view = fleetHref(filters);
  // The links that set filters are above the list, which may be out of sight.
  useEffect(() => {
    if (view !== fleetHref()) panel.current?.scrollIntoView({ block: "nearest" });
  }, [view]);

  function moveFocus(by: number): void {
    const links = [...(panel.current?.querySelectorAll<HTMLElement>("tbody a") ?? [])];
    links[Math.max(links.findIndex((link) => link === document.activeElement) + by, 0)]?.focus();
  }
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });

  function rows(): ReactNode {
    if (problem?.status === 400) return <Empty>{problem.message}</Empty>;
    if (!data) return <Empty>Loading…</Empty>;
    if (data.total > 0) return <Table actors={data.actors} />;
    if (view !== fleetHref()) return <Empty>No actor matches these filters.</Empty>;
    return <Empty>An actor appears here as soon as a machine has an object to manage.</Empty>;
  }

  const shown = data && `${data.actors.length.toLocaleString()} of ${data.total.toLocaleString()}`;
  return (
    <div ref={panel}>
      <Panel title="Actors" aside={shown}>
        <Filters fleet={fleet} filters={filters} />
        {rows()}
        {data?.next && limit < MOST_ROWS && (
          <button className="more" onClick={() => setLimit(Math.min(limit * 2, MOST_ROWS))}>
            Show more
          </button>
        )}
      </Panel>
    </div>
  );
}

function Table({ actors }: { actors: ActorSummary[] }): ReactNode {
  return (
    <table className="actors">
      <thead>
        <tr>
          <th>Object</th>
          <th>State</th>
          <th>Reason</th>
          <th>For</th>
        </tr>
      </thead>
      <tbody>
        {actors.map((actor) => (
          <tr key={actorHref(actor)}>
            <td>
              <a href={actorHref(actor)}>{pathOf(actor)}</a>
              <span className="muted note">{kindPhrase(actor)} </span>
            </td>
            <td>
              <StateBadge state={actor.state} paused={actor.paused} />
            </td>
            <td>
              <span className="two-lines">{actor.reason}</span>
            </td>
            <td className="muted">
              <Age since={actor.since} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
