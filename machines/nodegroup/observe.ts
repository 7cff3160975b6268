import { Unknown, type Cluster, type ObjectKey, type Observed } from "watchkeeper";
import { z } from "zod";
import { globalsMailbox } from "./globals/mailbox.ts";
import { crdOf, groups, NODE_GROUP, PROVIDER, providers } from "./inputs.ts";
import { STORED_IN_USE, type Problem } from "./problems.ts";
import { publisherMailbox, type Answer } from "./publisher/mailbox.ts";
import { advance, proofSchema, type Proof } from "./removal.ts";
import { place, propose } from "./resolve.ts";
import { ownedMachines } from "./zones.ts";

export const memorySchema = z.object({
  /** The kind and version of class with which the group was last resolved. */
  resolvedWith: z.string().optional(),
  proof: proofSchema.optional(),
});
type Memory = z.infer<typeof memorySchema>;

/** The keys of the two actors that every group asks. */
export interface Addresses {
  globals: ObjectKey;
  output: ObjectKey;
}

export interface Observation {
  name: string;
  output: ObjectKey;
  /** The publisher's, once it has one. */
  answer?: Answer;
  /** An input that is not synced. */
  waiting?: { cause: string; blocker?: ObjectKey };
  /** Set when the group is not there. */
  proof?: Proof;
  problem?: Problem;
  /** The group's `status.error`. */
  error?: string;
}

type Findings = Observed<Omit<Observation, "name" | "output">, Memory>;

export function observe(
  { name }: ObjectKey,
  cluster: Cluster,
  memory: Memory,
  addresses: Addresses,
): Observed<Observation, Memory> {
  const found = look(name, cluster, memory, addresses);
  return { ...found, observation: { name, output: addresses.output, ...found.observation } };
}

function look(name: string, cluster: Cluster, memory: Memory, addresses: Addresses): Findings {
  let resolvedWith = memory.resolvedWith;
  try {
    const group = cluster.get(groups, { name });
    if (!group) return absent(cluster, memory, addresses);
    const cloud = group.spec.nodeType === "CloudEphemeral";
    const provider = cloud ? cluster.get(providers, PROVIDER) : undefined;
    resolvedWith = [provider?.kind, provider?.version].join();
    const placement = cloud ? place(group, provider, cluster) : {};
    const ownsMachines = cloud && ownedMachines(name, cluster).length > 0;
    const crd = crdOf(group, cluster);
    const globals = cluster.ask(globalsMailbox, addresses.globals, null)?.values;
    if (!globals) {
      const waiting = { cause: "Waiting for the global values.", blocker: addresses.globals };
      return wait(waiting, cluster, memory, addresses);
    }
    const proposal = propose(group, globals, placement, cluster);
    const answer = cluster.ask(publisherMailbox, addresses.output, { ...proposal, ownsMachines, crd });
    const problem = answer ? answer.problem : proposal.problem;
    return { observation: { answer, problem, error: group.error }, memory: { resolvedWith } };
  } catch (error) {
    if (!(error instanceof Unknown)) throw error;
    // Watches that are only loading after a restart leave the stored state standing. A new kind of class does not.
    if (!error.failed && resolvedWith !== undefined && resolvedWith === memory.resolvedWith) throw error;
    return wait({ cause: error.message }, cluster, memory, addresses);
  }
}

/** A proof of removal is dropped: the group may be back, unseen. */
function wait(
  waiting: Observation["waiting"],
  cluster: Cluster,
  { resolvedWith }: Memory,
  { output }: Addresses,
): Findings {
  const answer = cluster.ask(publisherMailbox, output, "keep");
  return { observation: { waiting, answer }, memory: { resolvedWith } };
}

function absent(cluster: Cluster, memory: Memory, { output }: Addresses): Findings {
  const known = cluster.outcomes.reduce(advance, memory.proof ?? "none");
  const proof = known === "proven" || cluster.served(NODE_GROUP) ? known : "orphaned";
  const answer = cluster.ask(publisherMailbox, output, proof === "proven" ? "remove" : "keep");
  // An ended actor's memory must not speak for the next group of that name.
  return { observation: { proof, answer }, memory: answer && !answer.stored ? {} : { proof: known } };
}

/** What `status.error` should be. `undefined` leaves it alone, while the outcome is open. */
export function errorOf({ answer, problem }: Observation): string | undefined {
  if (!answer) return undefined;
  if (!problem) return answer.published ? "" : undefined;
  return answer.stored ? `${problem.message} ${STORED_IN_USE}` : problem.message;
}
