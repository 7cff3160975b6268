import type { Engine, RunningWorkflow } from "../engine/engine.ts";
import type { SharedWatch } from "../engine/reads/shared-watch.ts";
import { byteOrder } from "../json/canonical.ts";
import type { Health } from "./answers.ts";

export function healthOf(engine: Engine): Health {
  const { cache, scheduler, store } = engine.services;
  const warnings = [
    scheduler.stalled && "The engine has stopped making progress.",
    store.problem && `Cannot write the state file, so history is behind: ${store.problem}`,
    ...engine.workflows.map(whyNotWriting),
    ...engine.populations.map(({ unsynced }) => unsynced),
    ...cache.watches.map(({ failure }) => failure?.message),
  ];
  return {
    warnings: [...new Set(warnings.filter((warning) => typeof warning === "string"))],
    workflows: engine.workflows.map(({ name, leadership }) => ({ name, leading: leadership.leading })),
    watches: cache.watches
      .map((watch) => ({ label: watch.label, health: watchHealth(watch) }))
      .sort((a, b) => Number(a.health === "up") - Number(b.health === "up") || byteOrder(a.label, b.label)),
    unserved: cache.kinds.unserved(),
    queues: scheduler.depths,
  };
}

export function whyNotWriting({ name, leadership }: RunningWorkflow): string | undefined {
  return leadership.leading ? undefined : `This process writes nothing for ${name}. ${leadership.obstacle}`;
}

function watchHealth({ feed }: SharedWatch): Health["watches"][number]["health"] {
  if (feed.error) return "down";
  return [...feed.views].every(({ synced }) => synced) ? "up" : "loading";
}
