import { MOST_STEPS, type HistoryStep } from "../../inspector/answers.ts";
import { effectPhrase, replyPhrase, triggerPhrase } from "../../inspector/wording.ts";
import { describe } from "../../kube/objects.ts";
import { asker } from "./ask.ts";
import type { AskFlags } from "./options.ts";
import { paragraphs, print } from "./print.ts";
import { findActors } from "./target.ts";

export async function showHistory(target: string, flags: AskFlags): Promise<void> {
  const ask = await asker(flags);
  const actors = [];
  for (const actor of await findActors(ask, target, flags.namespace)) {
    const { steps } = await ask("history", { machine: actor.machine, key: actor.key, limit: MOST_STEPS });
    actors.push({ ...actor, steps: steps.reverse() });
  }
  const blocks = actors.map((actor) => [
    `${describe(actor)} (${actor.machine}${actor.uid && `, uid ${actor.uid}`})`,
    ...actor.steps.flatMap(stepLines),
  ]);
  print(flags, { actors }, paragraphs(blocks));
}

function stepLines({ at, from, to, reason, triggers, effects }: HistoryStep): string[] {
  return [
    `${at}  ${from === to ? "still" : `${from} →`} ${to}`,
    `    ${reason}`,
    ...triggers.map((trigger) => `    trigger  ${triggerPhrase(trigger)}`),
    ...effects.map(
      (effect) =>
        `    ${replyPhrase(effect).padEnd(7)}  ${effectPhrase(effect)}${effect.message ? `: ${effect.message}` : ""}`,
    ),
  ];
}
