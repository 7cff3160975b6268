import { byteOrder, listAt, mergePatch, type Request } from "watchkeeper";
import type { Entry } from "../entry.ts";
import { WINDOW_S } from "../epoch.ts";
import type { LastValues } from "../globals/sources.ts";
import type { Problem } from "../problems.ts";
import type { Answer, Intent } from "./mailbox.ts";
import type { Content } from "./output.ts";

/** One request, weighed against the stored entry. */
export interface Ruling {
  request: Request<Intent, Answer>;
  answer: Answer;
  /** The group is waiting for a write. */
  changes: boolean;
}

/** Edits the stored list, and never rebuilds it: an entry is carried over unless its own group says otherwise. */
export function edit(
  before: Content,
  requests: Request<Intent, Answer>[],
  last: LastValues | undefined,
): { content: Content; rulings: Ruling[] } {
  const entries = new Map(before.entries.map((entry) => [entry.name, entry]));
  const crds = new Map(Object.entries(before.state.crds));
  const rulings = requests.map((request): Ruling => {
    const { body, from, paused } = request;
    const [stored, crd] = [entries.get(from.name), crds.get(from.name)];
    const { entry, problem } = judge(body, stored);
    const difference = entry && mergePatch(stored, entry);
    const published = entry !== undefined && !difference;
    const differs = stored && difference && Object.keys(difference);
    const changes = entry ? !published : body === "remove" && stored !== undefined;
    if (typeof body === "object" && body.crd) crds.set(from.name, body.crd);
    if (changes && !paused) {
      if (entry) entries.set(from.name, entry);
      else entries.delete(from.name);
    }
    const obstacle = changes && paused ? "The group is paused." : undefined;
    return { request, changes, answer: { stored, crd, published, differs, problem, obstacle } };
  });
  const state = {
    last: { ...before.state.last, ...withoutUnset(last) },
    crds: Object.fromEntries([...crds].filter(([name]) => entries.has(name))),
  };
  return {
    content: { entries: [...entries.values()].sort((a, b) => byteOrder(a.name, b.name)), state },
    rulings,
  };
}

function judge(intent: Intent, stored: Entry | undefined): { entry?: Entry; problem?: Problem } {
  if (typeof intent === "string") return {};
  const { entry, problem, ifLive, ownsMachines } = intent;
  if (ifLive && (ownsMachines || listAt(stored, "cloudInstances", "zones").length > 0))
    return { problem: ifLive };
  // A new leader whose clock is slow must not step back into the window before.
  const ahead = entry && stored?.updateEpoch === String(Number(entry.updateEpoch) + WINDOW_S);
  return { entry: ahead ? { ...entry, updateEpoch: stored.updateEpoch } : entry, problem };
}

function withoutUnset(last: LastValues = {}): LastValues {
  return Object.fromEntries(Object.entries(last).filter(([, value]) => value !== undefined));
}
