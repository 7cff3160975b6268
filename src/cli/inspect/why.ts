import type { ActorDetail, Blocker } from "../../inspector/answers.ts";
import { resumeCommand, retryPhrase } from "../../inspector/wording.ts";
import { describe } from "../../kube/objects.ts";
import { asker } from "./ask.ts";
import type { AskFlags } from "./options.ts";
import { age, paragraphs, print } from "./print.ts";
import { findActors } from "./target.ts";

export async function showWhy(target: string, flags: AskFlags): Promise<void> {
  const ask = await asker(flags);
  const found = await findActors(ask, target, flags.namespace);
  const living = found.filter(({ retired }) => !retired);
  const chosen = living.length > 0 ? living : found.slice(-1);
  const actors = await Promise.all(chosen.map(({ machine, key }) => ask("actor", { machine, key })));
  print(flags, { actors }, paragraphs(actors.map(explain)));
}

function explain(actor: ActorDetail): string[] {
  const { machine, state, since, reason, blockers, paused, held, retired } = actor;
  const details = [
    reason,
    ...blockers.map((link, i) => `${i === 0 ? "Waits on" : "which waits on"} ${blockerPhrase(link)}`),
    paused && !retired && `Paused, so nothing is written. To lift the pause: ${resumeCommand(actor)}`,
    held,
    retryPhrase(actor, Date.now()),
  ];
  return [
    `${describe(actor)} (${machine}) is ${state} since ${since}, for ${age(since)}.`,
    ...details.flatMap((line) => (line ? [`  ${line}`] : [])),
  ];
}

function blockerPhrase({ label, missing, stuck, cycle, actor }: Blocker): string {
  if (cycle) return `${label}, which closes a cycle.`;
  const standing =
    stuck && actor ? ` (${actor.state}${actor.paused ? ", paused" : ""}): ${actor.reason}` : ".";
  return `${label}${missing ? ", which does not exist" : ""}${standing}`;
}
