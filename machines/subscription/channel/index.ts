import { describe, keyedController, stringAt, type Item, type Picture } from "watchkeeper";
import { chart } from "./machine.ts";
import { channelMailbox } from "./mailbox.ts";
import { afterFailover, memorySchema } from "./memory.ts";
import { observe, type Observation } from "./observe.ts";

const TONES: Record<string, Item["tone"]> = {
  accepted: "good",
  rejected: "bad",
  failed: "bad",
  foreign: undefined,
};

/** The only writer of a physical channel's `spec.subscribers`. */
export const channel = keyedController({
  name: channelMailbox.name,
  keyed: {},
  chart,
  memory: { schema: memorySchema, initial: {}, afterFailover },
  observe,
  events: ({ seen: { key, rewritten } }) =>
    rewritten.map((about) => ({
      about,
      type: "Normal",
      reason: "SubscriberSync",
      message: `Its entry on ${describe(key)} was rewritten.`,
    })),
  picture,
});

function picture({ entries, ours }: Observation): Picture[] {
  const states = new Map<string | undefined, string>(Object.entries(ours));
  const rows = entries.map((entry): Item[] => {
    const uid = stringAt(entry, "uid");
    const state = states.get(uid) ?? "foreign";
    return [
      { label: stringAt(entry, "name") ?? uid ?? "(no uid)", object: uid ? { uid } : undefined },
      { label: stringAt(entry, "subscriberUri") ?? stringAt(entry, "replyUri") ?? "" },
      { label: state, tone: state in TONES ? TONES[state] : "waiting" },
    ];
  });
  return [{ type: "table", title: "Subscribers", columns: ["Subscription", "Delivers to", "Entry"], rows }];
}
