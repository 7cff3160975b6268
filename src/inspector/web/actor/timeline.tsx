import { useEffect, useRef, useState, type ReactNode } from "react";
import type { EffectRecord } from "../../../store/records.ts";
import type { ActorId, Answers, HistoryStep } from "../../answers.ts";
import { effectPhrase, phaseOf, replyPhrase, triggerPhrase } from "../../wording.ts";
import { useKeys } from "../keys.ts";
import { Empty, Panel } from "../parts/panel.tsx";
import { Clock } from "../parts/time.tsx";
import { actorHref, refine } from "../route.ts";

interface Props {
  id: ActorId;
  history: Answers["history"] | undefined;
  chosen: HistoryStep | undefined;
  showAll(): void;
}

export function Timeline({ id, history, chosen, showAll }: Props): ReactNode {
  const steps = history?.steps ?? [];
  const place = chosen ? steps.indexOf(chosen) : -1;
  const choose = (step: HistoryStep | undefined): void => refine(actorHref(id, step?.id));
  useKeys({ j: () => choose(steps[place + 1] ?? chosen), k: () => choose(steps[place - 1]) });
  const hint = (
    <>
      <kbd>j</kbd> older <kbd>k</kbd> newer
    </>
  );
  return (
    <div className="timeline">
      <Panel title="Timeline" aside={hint}>
        {steps.length === 0 && <Empty>{history ? "No step is on record." : "Loading…"}</Empty>}
        <ol>
          {steps.map((step, i) => (
            <StepItem
              key={step.id}
              step={step}
              before={steps[i + 1]}
              chosen={step === chosen}
              choose={() => choose(step)}
            />
          ))}
        </ol>
        {history?.more && (
          <button className="more" onClick={showAll}>
            Show older steps
          </button>
        )}
      </Panel>
    </div>
  );
}

interface StepProps {
  step: HistoryStep;
  before: HistoryStep | undefined;
  chosen: boolean;
  choose(): void;
}

/** A step's writes ended before it, so they are listed with what led to it. */
function StepItem({ step, before, chosen, choose }: StepProps): ReactNode {
  const { at, from, to, reason, triggers, effects } = step;
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (chosen) item.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return (
    <li ref={item} className={`step arrives ${phaseOf(to)}`} aria-current={chosen}>
      <button onClick={choose} title={`From ${from}. Show this step on the chart.`}>
        <span className="row">
          {from === to ? <span className="muted">still {to}</span> : <strong>{to}</strong>}
          <span className="muted push">
            <Clock at={at} />
          </span>
        </span>
        {(from !== to || reason !== before?.reason) && reason}
      </button>
      {effects.map((effect, i) => (
        <Effect key={i} effect={effect} />
      ))}
      {triggers.map((trigger, i) => (
        <p key={i} className="fact">
          <span className="label">trigger</span> {triggerPhrase(trigger)}
        </p>
      ))}
    </li>
  );
}

function Effect({ effect }: { effect: EffectRecord }): ReactNode {
  const { message, body, ms } = effect;
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="fact">
        <span className={`label reply ${toneOf(effect)}`}>{replyPhrase(effect)}</span>
        <span>
          {effectPhrase(effect)}
          {ms !== undefined && `, ${ms}\u00a0ms`}
          {message && <span className="refusal bad">{message}</span>}
        </span>
      </summary>
      {open && <pre>{body === undefined ? "No body is on record." : indented(body)}</pre>}
    </details>
  );
}

/** Without a message, a 404 or a 409 only led to another look, and is no failure. */
function toneOf({ status, message }: EffectRecord): string {
  if (status === undefined) return "deleted";
  if (status === 0 || message !== undefined) return "bad";
  if (status === 404 || status === 409) return "deleted";
  return status < 300 ? "good" : "bad";
}

function indented(body: string): string {
  // A long body is cut short, and so is no longer JSON.
  return body.endsWith("…") ? body : JSON.stringify(JSON.parse(body), null, 2);
}
