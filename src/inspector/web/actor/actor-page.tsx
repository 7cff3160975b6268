import { useEffect, useState, type ReactNode } from "react";
import { MOST_STEPS, type ActorId } from "../../answers.ts";
import { pathOf } from "../../wording.ts";
import { usePoll } from "../api.ts";
import { Statechart } from "../chart/statechart.tsx";
import { useKeys } from "../keys.ts";
import { Banner, Empty, Panel } from "../parts/panel.tsx";
import { Clock } from "../parts/time.tsx";
import { actorHref, fleetHref, refine } from "../route.ts";
import { Dependencies } from "./dependencies.tsx";
import { PicturePanel } from "./picture.tsx";
import { Timeline } from "./timeline.tsx";
import { Verdict } from "./verdict.tsx";
import "./actor.css";

const FIRST_STEPS = 50;

/** With `step`, the chart shows that step of history in place of the present. */
export function ActorPage({ id, step }: { id: ActorId; step?: string }): ReactNode {
  const [limit, setLimit] = useState(FIRST_STEPS);
  const { data: actor, problem } = usePoll("actor", { ...id });
  const history = usePoll("history", { ...id, limit }).data;
  const charts = usePoll("charts", {}, 10_000).data;
  const outline = charts?.[id.machine];
  const chosen = history?.steps.find((candidate) => String(candidate.id) === step);
  const notLoaded = step !== undefined && !chosen && history?.more;
  useEffect(() => {
    if (notLoaded) setLimit(MOST_STEPS);
  }, [notLoaded]);
  useEffect(() => {
    window.scrollTo(0, 0);
  }, []);
  useKeys({ Escape: () => (step ? refine(actorHref(id)) : location.assign(fleetHref())) });

  if (problem?.status === 404)
    return <Empty>There is no such actor here. Its history may have been pruned.</Empty>;
  if (!actor) return <Empty>Loading…</Empty>;
  const lastMove = history?.steps.find(({ from, to }) => from !== to && to === actor.state);
  const { from, to } = chosen ?? lastMove ?? { from: undefined, to: actor.state };
  const rewound = chosen && (
    <span className="rewound">
      As it was at <Clock at={chosen.at} /> <button onClick={() => refine(actorHref(id))}>Back to now</button>
    </span>
  );
  return (
    <>
      <title>{`${pathOf(actor)} · Watchkeeper`}</title>
      <Verdict actor={actor} />
      {step !== undefined && !chosen && history?.more === false && (
        <Banner tone="waiting">
          The step in this address is no longer on record, so this is the present.
        </Banner>
      )}
      <div className="columns wide">
        <div className="stack">
          {actor.live?.pictures.map((picture, i) => (
            <PicturePanel key={i} picture={picture} actors={actor.pictured} />
          ))}
          <Panel title="Statechart" aside={rewound}>
            {outline ? (
              <Statechart outline={outline} from={from} to={to} />
            ) : (
              <Empty>{charts ? `No chart is stored for ${id.machine}.` : "Loading…"}</Empty>
            )}
          </Panel>
          {actor.live && <Dependencies {...actor.live} />}
          {!actor.live && !actor.retired && (
            <p className="muted">A state file has no pictures, reads or readers.</p>
          )}
        </div>
        <Timeline id={id} history={history} chosen={chosen} showAll={() => setLimit(MOST_STEPS)} />
      </div>
    </>
  );
}
