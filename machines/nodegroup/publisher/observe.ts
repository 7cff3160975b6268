import { keyOf, sameJson, stringAt, type Cluster, type ObjectKey, type Observed } from "watchkeeper";
import { z } from "zod";
import { globalsMailbox } from "../globals/mailbox.ts";
import { groups, NODE_GROUP, POPULATED } from "../inputs.ts";
import type { Addresses } from "../observe.ts";
import { machineOwners } from "../zones.ts";
import { edit, type Ruling } from "./edit.ts";
import { publisherMailbox } from "./mailbox.ts";
import { contentSchema, readOutput, type Content } from "./output.ts";

export const memorySchema = z.object({
  /** This leader has read the output from the server. */
  fetched: z.boolean(),
  /** What the output last held, to restore it from. */
  copy: contentSchema.optional(),
  /** The run of the daemon that saw the copy in the cluster. Unset if it has not been seen since a failover. */
  seenBy: z.string().optional(),
});
type Memory = z.infer<typeof memorySchema>;

/** A standby has watched the output, so its copy is worth keeping. One from an earlier run may be of any age. */
export function afterFailover({ copy, seenBy }: Memory, run: string): Memory {
  return { fetched: false, copy: seenBy === run ? copy : undefined };
}

export interface Observation {
  /** The state file is from a run that was configured with another ConfigMap. */
  superseded?: boolean;
  output: ObjectKey;
  fetched: boolean;
  exists: boolean;
  /** Why the output cannot be parsed, when there is no copy to restore it from. */
  unreadable?: string;
  /** Why nothing may be written yet. */
  hold?: Hold;
  /** What to write, if it differs from the output. */
  write?: Content;
  /** The stored entries. */
  runtimes: { name: string; cri?: string }[];
}

interface Hold {
  message: string;
  group?: ObjectKey & { uid?: string };
  /** Only a person can lift it. */
  failing?: boolean;
}

const EMPTY: Content = { entries: [], state: { last: {}, crds: {} } };

export function observe(
  key: ObjectKey,
  cluster: Cluster,
  memory: Memory,
  addresses: Addresses,
  run: string,
): Observed<Observation, Memory> {
  if (!sameJson(key, addresses.output))
    return {
      observation: { superseded: true, output: key, fetched: false, exists: false, runtimes: [] },
      memory: { fetched: false },
    };
  const output = readOutput(cluster, addresses.output);
  const fetched =
    memory.fetched ||
    cluster.outcomes.some(({ effect, result }) => effect.type === "read" && result !== "failed");
  const entries = output?.entries ?? memory.copy?.entries;
  const copy = entries && { entries, state: output?.state ?? memory.copy?.state ?? EMPTY.state };
  const runtimes = (entries ?? []).map((entry) => ({
    name: entry.name,
    cri: stringAt(entry, "cri", "type"),
  }));
  const seen = { output: addresses.output, fetched, exists: output !== undefined, runtimes };
  if (output?.problem && !copy)
    return { observation: { ...seen, unreadable: output.problem }, memory: { fetched } };

  const globals = cluster.ask(globalsMailbox, addresses.globals, null);
  const { content, rulings } = edit(copy ?? EMPTY, cluster.requests(publisherMailbox), globals?.last);
  const seenBy = output?.entries ? run : memory.seenBy;
  // A standby's watch may have missed the last write, so a group that its copy lacks counts as in a first output.
  const unstored = rulings.filter(({ answer }) => !answer.stored);
  const hold =
    untilListed(cluster, rulings) ??
    (seenBy ? undefined : (untilComplete(cluster, unstored, !!globals) ?? untilOwned(cluster, content)));
  const obstacle = hold?.message ?? cluster.failures[0]?.message;
  for (const { request, answer, changes } of rulings)
    cluster.answer(request, changes ? { ...answer, obstacle: answer.obstacle ?? obstacle } : answer);
  const write = hold || sameJson(content, output) ? undefined : content;
  return { observation: { ...seen, hold, write }, memory: { fetched, copy, seenBy } };
}

/** Nothing is written before the groups have been listed. Any group that has decided shows that they have. */
function untilListed(cluster: Cluster, rulings: Ruling[]): Hold | undefined {
  if (!cluster.served(NODE_GROUP)) return { message: "The NodeGroup CRD is not installed." };
  const listed = rulings.some(({ request }) => request.body !== "keep") || cluster.allAsked();
  return listed ? undefined : { message: "Waiting for the list of NodeGroups." };
}

/** The first output has no stored entries to fall back on, so it waits for every group that may have machines. */
function untilComplete(cluster: Cluster, rulings: Ruling[], globalsKnown: boolean): Hold | undefined {
  if (!cluster.allAsked()) return { message: "The first output waits until every group has been read." };
  const populated = new Set(cluster.list(groups, { key: POPULATED }).map(({ name }) => name));
  const failing = rulings.find(
    ({ request: { body, from }, answer }) =>
      typeof body === "object" &&
      (answer.problem ?? answer.obstacle) &&
      (body.ownsMachines || populated.has(from.name)),
  );
  if (failing) {
    const { request, answer } = failing;
    const message = `The first output is held, since it would lack NodeGroup ${request.from.name}, which has machines: ${answer.problem?.message ?? answer.obstacle}`;
    return { message, group: request.from, failing: true };
  }
  const group = rulings.find(({ request }) => request.body === "keep")?.request.from;
  if (!globalsKnown) return { message: "The first output waits for the global values." };
  return group && { message: `The first output waits for the inputs of NodeGroup ${group.name}.`, group };
}

/** In a restore from backup, machines may come back before their groups. */
function untilOwned(cluster: Cluster, { entries }: Content): Hold | undefined {
  const published = new Set(entries.map(({ name }) => name));
  const name = machineOwners(cluster).find((owner) => !published.has(owner));
  if (name === undefined) return undefined;
  const message = `The first output is held, since MachineDeployments belong to NodeGroup ${name}, which does not exist. Restore it, or delete them.`;
  return { message, group: keyOf({ ...NODE_GROUP, name }), failing: true };
}
