import type { Fleet } from "../../inspector/answers.ts";
import { actorPhrase, causePhrase, otherCausesPhrase, phaseOf } from "../../inspector/wording.ts";
import { asker } from "./ask.ts";
import type { AskFlags } from "./options.ts";
import { age, paragraphs, print, table } from "./print.ts";

const PHASES = ["ready", "pending", "finalizing", "deleted"];

export async function showStatus(flags: AskFlags): Promise<void> {
  const ask = await asker(flags);
  const fleet = await ask("fleet", { namespace: flags.namespace });
  const warnings = fleet.health?.warnings.map((warning) => `Warning: ${warning}`) ?? [];
  print(flags, fleet, paragraphs([warnings, counts(fleet), causes(fleet)]));
}

function counts({ machines }: Fleet): string[] {
  if (machines.length === 0) return ["No actors."];
  const rows = machines.map(({ name, states }) => {
    const count = (phase: string): number =>
      Object.entries(states).reduce((sum, [state, n]) => sum + (phaseOf(state) === phase ? n : 0), 0);
    return [name, ...PHASES.map((phase) => String(count(phase)))];
  });
  return table([["machine", ...PHASES].map((title) => title.toUpperCase()), ...rows]);
}

function causes(fleet: Fleet): string[] {
  const others = otherCausesPhrase(fleet);
  const lines = fleet.causes.flatMap((cause) => {
    const { since, reason } = cause.oldest;
    return [
      `${cause.count} ${causePhrase(cause)}`,
      `  ${actorPhrase(cause.oldest)}, for ${age(since)}: ${reason}`,
    ];
  });
  if (others) lines.push(others);
  return lines.length > 0 ? lines : ["Nothing is waiting."];
}
