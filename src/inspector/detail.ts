import type { Actor } from "../engine/actors/actor.ts";
import { storedAttempts } from "../engine/writes/ledger.ts";
import { dig } from "../json/narrow.ts";
import type { ActorRecord } from "../store/records.ts";
import { summaryOf, timeOf } from "./actors.ts";
import type { ActorDetail, ActorId } from "./answers.ts";
import { Graph } from "./graph.ts";
import { whyNotWriting } from "./health.ts";
import { objectsIn, picturesOf } from "./pictures.ts";
import { runningActor, type Subject } from "./subject.ts";
import { picturedName } from "./wording.ts";

export function detailOf(subject: Subject, { machine, key }: ActorId): ActorDetail | undefined {
  const graph = new Graph(subject);
  const record = graph.record({ machine, key }) ?? subject.reader().find(machine, key);
  if (!record) return undefined;
  const actor = runningActor(subject, record);
  const pictures = actor ? picturesOf(actor) : [];
  const pictured = objectsIn(pictures).flatMap((object): [string, ActorId][] => {
    const found = graph.actorOf(object, record);
    return found ? [[picturedName(object), { machine: found.machine, key: found.key }]] : [];
  });
  return {
    ...summaryOf(record),
    held: actor && whyHeld(subject, actor),
    failures: failuresOf(record),
    blockers: graph.blockers(record),
    live: actor && { reads: graph.reads(actor), readers: graph.readers(actor), pictures },
    pictured: Object.fromEntries(pictured),
  };
}

function whyHeld({ engine }: Subject, { population }: Actor): string | undefined {
  const workflow = engine?.workflows.find(({ populations }) => populations.includes(population));
  return workflow && whyNotWriting(workflow);
}

/** The next to be retried comes first. */
function failuresOf({ ledger }: ActorRecord): ActorDetail["failures"] {
  const attempts = storedAttempts.safeParse(dig(ledger, "attempts")).data ?? [];
  return attempts
    .map(({ failure }) => failure)
    .sort((a, b) => a.retryAt - b.retryAt)
    .map(({ name, message, retryAt }) => ({ effect: name, message, retryAt: timeOf(retryAt) }));
}
