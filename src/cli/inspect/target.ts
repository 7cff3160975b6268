import { MOST_ACTORS, type ActorSummary } from "../../inspector/answers.ts";
import { describe } from "../../kube/objects.ts";
import { UserError } from "../../log/user-error.ts";
import type { Ask } from "./ask.ts";

export interface Target {
  /** In lower case. */
  kind: string;
  group?: string;
  name: string;
}

/** `KIND/NAME` or `KIND.GROUP/NAME`, as kubectl takes them. */
export function parseTarget(text: string): Target {
  const [, kind, group, name] = /^([^/.]+)(?:\.([^/]+))?\/([^/]+)$/.exec(text) ?? [];
  if (!kind || !name)
    throw new UserError(
      `"${text}" is not KIND/NAME, such as subscription/billing. Give a namespace with -n.`,
    );
  return { kind: kind.toLowerCase(), group: group?.toLowerCase(), name };
}

/** Every actor that an object has or has had, oldest first. A machine's name may stand for the kind. */
export async function findActors(ask: Ask, text: string, namespace?: string): Promise<ActorSummary[]> {
  const { kind, group, name } = parseTarget(text);
  // As in kubectl, -n does not hide a cluster-scoped object.
  const scopes = namespace ? [namespace, ""] : [undefined];
  const pages = await Promise.all(
    scopes.map((scope) => ask("actors", { name, namespace: scope, show: "all", limit: MOST_ACTORS })),
  );
  const actors = pages.flatMap((page) => page.actors);
  const found = actors.filter(
    (actor) => namesOf(actor).includes(kind) && (group ?? actor.group) === actor.group,
  );
  if (found.length === 0) {
    const hint =
      actors.length > 0
        ? `These have that name: ${listed(actors.map(describe))}.`
        : "`watchkeeper status` lists the machines.";
    throw new UserError(`No machine manages ${text}${namespace ? ` in ${namespace}` : ""}. ${hint}`);
  }
  const namespaces = found.map((actor) => actor.namespace);
  if (new Set(namespaces).size > 1)
    throw new UserError(`${text} is in several namespaces: ${listed(namespaces)}. Choose one with -n.`);
  return found.sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
}

/** There may be no cluster to ask for the plural. */
function namesOf({ kind, machine }: ActorSummary): string[] {
  return [kind.toLowerCase(), machine.toLowerCase()].flatMap((name) => [
    name,
    `${name}s`,
    `${name}es`,
    name.replace(/y$/, "ies"),
  ]);
}

function listed(items: string[]): string {
  const distinct = [...new Set(items)];
  return [...distinct.slice(0, 8), ...(distinct.length > 8 ? ["…"] : [])].join(", ");
}
