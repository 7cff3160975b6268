import type { ReactNode } from "react";
import type { Health } from "../../answers.ts";
import { Panel } from "../parts/panel.tsx";

const WATCH_TONES = { up: "good", loading: "waiting", down: "bad" };

export function EngineHealth({ workflows, watches, unserved, queues }: Health): ReactNode {
  const up = watches.filter(({ health }) => health === "up").length;
  const led = workflows.filter(({ leading }) => leading).length;
  const queued = Object.values(queues).reduce((sum, depth) => sum + depth, 0);
  return (
    <Panel title="Engine">
      <Gauge title="Leader" value={`for ${led} of ${workflows.length}`} good={led === workflows.length}>
        {workflows.map(({ name, leading }) => (
          <Entry
            key={name}
            name={name}
            value={leading ? "leading" : "not leading"}
            tone={leading ? "good" : "waiting"}
          />
        ))}
      </Gauge>
      <Gauge title="Watches" value={`${up} of ${watches.length} up`} good={up === watches.length}>
        {unserved.map((kind) => (
          <Entry key={kind} name={kind} value="not served" tone="deleted" />
        ))}
        {watches.map(({ label, health }, i) => (
          <Entry key={i} name={label} value={health} tone={WATCH_TONES[health]} />
        ))}
      </Gauge>
      <Gauge title="Queues" value={queued === 0 ? "empty" : `${queued} queued`} good={queued === 0}>
        {Object.entries(queues).map(([name, depth]) => (
          <Entry key={name} name={name} value={String(depth)} tone={depth === 0 ? "good" : "waiting"} />
        ))}
      </Gauge>
    </Panel>
  );
}

function Gauge(props: { title: string; value: string; good: boolean; children: ReactNode }): ReactNode {
  return (
    <details className="gauge">
      <summary className="line">
        <i className={`dot ${props.good ? "good" : "waiting"}`} />
        {props.title}
        <span className="muted push">{props.value}</span>
      </summary>
      <div className="body">{props.children}</div>
    </details>
  );
}

function Entry({ name, value, tone }: Record<"name" | "value" | "tone", string>): ReactNode {
  return (
    <div className="row count">
      <i className={`dot ${tone}`} />
      <span>{name}</span>
      <span className="muted push">{value}</span>
    </div>
  );
}
