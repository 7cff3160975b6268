import { dump } from "js-yaml";
import { describe } from "../../kube/objects.ts";
import { printable } from "../../log/log.ts";
import type { Write } from "./changes.ts";

export interface Report {
  /** Every actor is ready, or has finished deleting. */
  ready: boolean;
  actors: {
    machine: string;
    kind: string;
    namespace?: string;
    name: string;
    state: string;
    reason: string;
  }[];
  writes: Write[];
}

export function reportText({ actors, writes }: Report): string {
  const lines = [
    ...actors.flatMap((actor) => [
      `${describe(actor)} (${actor.machine}): ${actor.state}`,
      `  ${actor.reason}`,
    ]),
    ...(writes.length > 0
      ? writes.flatMap((write) => ["", ...linesOf(write)])
      : ["", "Nothing would be written."]),
  ];
  return lines.map(printable).join("\n");
}

function linesOf(write: Write): string[] {
  if (write.action === "call") return [`Would call ${write.name}, outside the cluster`];
  const body = write.body ? dump(write.body, { noRefs: true, lineWidth: -1 }).trimEnd().split("\n") : [];
  return [`Would ${write.action} ${describe(write)}`, ...body.map((line) => `  ${line}`)];
}
