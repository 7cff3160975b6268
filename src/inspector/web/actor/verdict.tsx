import { useState, type ReactNode } from "react";
import type { ActorDetail, ActorId, Blocker } from "../../answers.ts";
import { pathOf, phaseOf, queryString, resumeCommand, retryPhrase } from "../../wording.ts";
import { call } from "../api.ts";
import { Banner } from "../parts/panel.tsx";
import { StateBadge } from "../parts/state.tsx";
import { Age, Clock, useNow } from "../parts/time.tsx";
import { actorHref, fleetHref } from "../route.ts";

/** Who this is, what blocks it, since when, and what happens next. */
export function Verdict({ actor }: { actor: ActorDetail }): ReactNode {
  const { machine, kind, state, reason, since, failures, blockers, paused, held, retired } = actor;
  const now = useNow();
  return (
    <>
      <div>
        <nav className="muted">
          <a href={fleetHref()}>Fleet</a> / <a href={fleetHref({ machine })}>{machine}</a>
        </nav>
        <h1>
          <span className="muted">{kind}</span> {pathOf(actor)}
        </h1>
      </div>
      {paused && !retired && (
        <Banner tone="waiting">
          <strong>Paused.</strong> It is still observed, but nothing is written. To lift the pause:{" "}
          <code className="command">{resumeCommand(actor)}</code>
        </Banner>
      )}
      {held && <Banner tone="waiting">{held}</Banner>}
      <section
        className={`panel verdict ${failures.length > 0 ? "bad" : phaseOf(state)}`}
        aria-label="Verdict"
      >
        <div className="row">
          <StateBadge state={state} />
          <span className="muted">
            since <Clock at={since} />, for <Age since={since} />. {actor.live && retryPhrase(actor, now)}
            {retired && "This actor has ended; its history is kept."}
          </span>
          {actor.live && <RetryButton id={actor} />}
        </div>
        <p className="reason">{reason}</p>
        {blockers.length > 0 && <Blockers links={blockers} />}
      </section>
    </>
  );
}

function RetryButton({ id: { machine, key } }: { id: ActorId }): ReactNode {
  const [outcome, setOutcome] = useState("");
  async function retry(): Promise<void> {
    const { problem } = await call("POST", `retry${queryString({ machine, key })}`);
    setOutcome(problem?.message ?? "Retry requested.");
  }
  return (
    <span className="row push">
      <span className="muted" role="status">
        {outcome}
      </span>
      <button
        onClick={() => void retry()}
        onBlur={() => setOutcome("")}
        title="Observe again, and skip any backoff"
      >
        Retry now
      </button>
    </span>
  );
}

function Blockers({ links }: { links: Blocker[] }): ReactNode {
  return (
    <ol className="blockers" aria-label="Blockers">
      {links.map(({ label, missing, stuck, cycle, actor }, i) => (
        <li key={i} className="row">
          <span className="muted">{i === 0 ? "Waits on" : "which waits on"}</span>
          {actor ? <a href={actorHref(actor)}>{label}</a> : <strong>{label}</strong>}
          {missing && <span className="badge bad">does not exist</span>}
          {stuck && actor && <StateBadge state={actor.state} paused={actor.paused} />}
          {stuck && actor && <span className="muted clip">{actor.reason}</span>}
          {i > 0 && i === links.length - 1 && (
            <span className="chip">{cycle ? "a cycle" : "root cause"}</span>
          )}
        </li>
      ))}
    </ol>
  );
}
