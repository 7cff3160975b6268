import type { ReactNode } from "react";
import type { ActorDetail, ActorSummary, Link } from "../../answers.ts";
import { kindPhrase, pathOf } from "../../wording.ts";
import { Empty, Panel } from "../parts/panel.tsx";
import { StateBadge } from "../parts/state.tsx";
import { actorHref } from "../route.ts";

export function Dependencies({ reads, readers }: NonNullable<ActorDetail["live"]>): ReactNode {
  return (
    <div className="dependencies">
      <Listing title="Reads" total={reads.total} none="It reads nothing but its own object.">
        {reads.items.map((link, i) =>
          link.actor ? <ActorLine key={i} actor={link.actor} /> : <ReadLine key={i} {...link} />,
        )}
      </Listing>
      <Listing title="Read by" total={readers.total} none="No other actor reads it.">
        {readers.items.map((actor, i) => (
          <ActorLine key={i} actor={actor} />
        ))}
      </Listing>
    </div>
  );
}

function Listing(props: { title: string; total: number; none: string; children: ReactNode[] }): ReactNode {
  const { title, total, none, children } = props;
  return (
    <Panel title={title} aside={children.length < total ? `${children.length} of ${total}` : total}>
      {total === 0 ? <Empty>{none}</Empty> : <ul>{children}</ul>}
    </Panel>
  );
}

function ActorLine({ actor }: { actor: ActorSummary }): ReactNode {
  return (
    <li className="line">
      <span>
        <a href={actorHref(actor)}>{pathOf(actor)}</a>
        {/* The state is the machine's, which may say nothing of the object's own health. */}
        <span className="muted note">{kindPhrase(actor)}</span>
      </span>
      <span className="push">
        <StateBadge state={actor.state} paused={actor.paused} />
      </span>
    </li>
  );
}

function ReadLine({ label, object, missing }: Link): ReactNode {
  return (
    <li className="line">
      <span className={object ? "" : "muted"}>{label}</span>
      {missing && <span className="badge deleted push">absent</span>}
    </li>
  );
}
