import type { Cluster, Meta, Observed } from "watchkeeper";
import { z } from "zod";
import { annotationsFor } from "./annotations.ts";
import { componentsOf, type Component } from "./components.ts";
import { worstOf, type Value } from "./grade.ts";
import { walk } from "./graph.ts";
import { APPLICATION } from "./kinds.ts";
import { memberMailbox, type Edit } from "./member/mailbox.ts";
import type { Member } from "./members.ts";
import type { Membership } from "./membership.ts";
import { explain, type Explanation } from "./notices.ts";
import { ownedKindSchema } from "./owned-kinds.ts";
import { ownershipOf, type Ownership } from "./ownership.ts";
import { readSettings, type Options, type Settings } from "./settings.ts";
import type { Application, Status } from "./spec.ts";

/** After a status write, the next waits this long, so that a rollout of many members costs few writes. */
const STATUS_INTERVAL_MS = 1000;

export const memorySchema = z.object({
  ownedKinds: z.array(ownedKindSchema),
  reportedAt: z.number(),
});
export type Memory = z.infer<typeof memorySchema>;

export interface Findings {
  value: Value;
  /** The value as it is written. */
  word: string;
  components: Component[];
  invalidSelector?: string;
  unreadable: Membership["unreadable"];
  notice?: Explanation;
  /** The new record of owned kinds, if it must change. Adoptions wait for it. */
  ownedKinds?: string | null;
}

export interface Observation {
  self: Meta;
  /** Absent if the Application is being deleted, or is outside `app-namespaces`. */
  findings?: Findings;
  /** What the Application says now. Absent while it is too soon to write again. */
  reported?: { status: Status; word?: string; subresource: boolean };
}

export function observe(
  application: Application,
  cluster: Cluster,
  memory: Memory,
  options: Options,
): Observed<Observation, Memory> {
  const { self, scope, status, word } = application;
  const settings = self.deleting ? undefined : readSettings(cluster, options);
  if (!settings?.covers(scope.namespace)) return { observation: { self } };

  const graph = walk(cluster, scope, settings);
  const ownership = settings.ownerRefs
    ? ownershipOf(cluster, application, graph, memory.ownedKinds)
    : undefined;
  const refused = requestEdits(cluster, editsFor(self, graph.root, ownership, settings));
  const { value } = worstOf(graph.root.grades, settings.precedence);
  const findings: Findings = {
    value,
    word: settings.wordFor(value),
    components: componentsOf(graph, settings.precedence),
    invalidSelector: scope.selector.invalid,
    unreadable: graph.root.unreadable,
    notice: explain(application, graph.root, { ownership, refused }, settings),
    ownedKinds: ownership?.kinds.annotation,
  };

  const wrote = cluster.outcomes.some(
    (outcome) => outcome.result === "done" && "body" in outcome.effect && "status" in outcome.effect.body,
  );
  const reportedAt = wrote ? cluster.now : memory.reportedAt;
  const tooSoon = cluster.now >= reportedAt && !cluster.passed(reportedAt + STATUS_INTERVAL_MS);
  const subresource = cluster.served(APPLICATION)?.subresources.includes("status") ?? true;
  return {
    observation: { self, findings, reported: tooSoon ? undefined : { status, word, subresource } },
    memory: { ownedKinds: ownership?.kinds.remembered ?? memory.ownedKinds, reportedAt },
  };
}

/** One edit for each member that is not yet as it should be. */
function editsFor(
  self: Meta,
  { found }: Membership,
  ownership: Ownership | undefined,
  settings: Settings,
): Edit[] {
  const edits = new Map<string, Edit>();
  const want = (member: Member, change: Partial<Edit>): unknown =>
    edits.set(member.uid, { ...edits.get(member.uid), member, ...change });
  for (const { member, foreign, health } of settings.annotateMembers ? found : []) {
    const annotations = health && !foreign ? annotationsFor(member, health, settings) : undefined;
    if (annotations) want(member, { annotations });
  }
  for (const member of ownership?.adopt ?? []) want(member, { adoptBy: self });
  for (const member of ownership?.release ?? []) want(member, { releaseBy: self.uid });
  return [...edits.values()];
}

/** Gives the members whose owner references the server will not change. */
function requestEdits(cluster: Cluster, edits: Edit[]): Member[] {
  return edits
    .filter((edit) => cluster.ask(memberMailbox, edit.member.key, edit) === "refused")
    .map(({ member }) => member);
}
