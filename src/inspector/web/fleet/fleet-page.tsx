import type { ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import { Banner } from "../parts/panel.tsx";
import type { Params } from "../route.ts";
import { Activity } from "./activity.tsx";
import { ActorList } from "./actor-list.tsx";
import { Causes } from "./causes.tsx";
import { EngineHealth } from "./engine-health.tsx";
import { MachineCard } from "./machine-card.tsx";
import "./fleet.css";

export function FleetPage({ fleet, filters }: { fleet: Fleet; filters: Params }): ReactNode {
  const { machines, stuck, causes, recent, health } = fleet;
  const idle = machines.filter(({ total }) => total === 0).map(({ name }) => name);
  return (
    <>
      <title>{stuck > 0 ? `(${stuck}) Watchkeeper` : "Watchkeeper"}</title>
      {health?.warnings.map((warning) => (
        <Banner key={warning} tone="waiting">
          {warning}
        </Banner>
      ))}
      <div className="headline">
        <h1>{headline(fleet)}</h1>
        {idle.length > 0 && <span className="muted">Nothing to manage for {idle.join(", ")}</span>}
      </div>
      <div className="machines">
        {machines
          .filter(({ total }) => total > 0)
          .map((machine) => (
            <MachineCard key={machine.name} {...machine} />
          ))}
      </div>
      <div className="columns">
        <div className="stack">
          {causes.length > 0 && <Causes causes={causes} stuck={stuck} />}
          <ActorList fleet={fleet} filters={filters} />
        </div>
        <div className="stack">
          {health && <EngineHealth {...health} />}
          <Activity recent={recent} />
        </div>
      </div>
    </>
  );
}

function headline({ machines, stuck }: Fleet): string {
  const total = machines.reduce((sum, machine) => sum + machine.total, 0);
  const actors = `${total.toLocaleString()} ${total === 1 ? "actor" : "actors"}`;
  if (total === 0) return "No actors are running";
  if (stuck === 0) return `${actors}, and none is waiting`;
  return `${stuck.toLocaleString()} of ${actors} ${stuck === 1 ? "is" : "are"} waiting`;
}
