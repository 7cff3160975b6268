import { isNamespace, Unknown, type ApiResource, type Health, type Reads } from "watchkeeper";
import { kindName, resolve } from "./kinds.ts";
import { judge, selected, type Member } from "./members.ts";
import type { Settings } from "./settings.ts";
import type { Scope } from "./spec.ts";
import { together } from "./together.ts";

/** A member, as one Application sees it. */
export type Found = {
  member: Member;
  /** In another namespace than the Application, or in none. */
  foreign: boolean;
  /** An entry of `componentKinds` names its group. */
  exact: boolean;
} & ({ health: Health; scope?: undefined } | { scope: Scope; health?: undefined });

/** One Application's direct members, and what could not be looked at. */
export interface Membership {
  found: Found[];
  /** The listed kinds that are served. */
  resources: ApiResource[];
  notServed: string[];
  unreadable: { kind: string; error: string }[];
  /** Namespaces, and kinds without one, that were asked for and are not searched. */
  ignored: string[];
}

export function membershipOf(cluster: Reads, scope: Scope, settings: Settings): Membership {
  const { foreignMembers, covers } = settings;
  const others = scope.otherNamespaces.filter((one) => foreignMembers && isNamespace(one) && covers(one));
  const ignored = scope.otherNamespaces.filter((one) => !others.includes(one));
  const membership: Membership = { found: [], resources: [], notServed: [], unreadable: [], ignored };
  const attempt = (kind: string, reads: () => void): void => {
    const failure = cluster.attempt(reads);
    if (failure instanceof Unknown) membership.unreadable.push({ kind, error: failure.message });
  };

  const kinds = new Map<string, { resource: ApiResource; exact: boolean }>();
  together(scope.kinds, (entry) =>
    attempt(kindName(entry), () => {
      const resolved = resolve(cluster, entry);
      if (!resolved) membership.notServed.push(kindName(entry));
      else if (!kinds.get(kindName(resolved.resource))?.exact)
        kinds.set(kindName(resolved.resource), resolved);
    }),
  );
  together(kinds, ([kind, { resource, exact }]) => {
    membership.resources.push(resource);
    if (!resource.namespaced && !foreignMembers) return void ignored.push(kind);
    const namespaces = resource.namespaced
      ? [scope.namespace, ...(kind === "Secret" ? [] : others)]
      : [undefined];
    attempt(kind, () => {
      for (const member of namespaces.flatMap((one) => selected(cluster, resource, scope.selector, one))) {
        const { key, basis } = member;
        const foreign = key.namespace !== scope.namespace;
        if ("health" in basis)
          membership.found.push({ member, foreign, exact, health: judge(cluster, resource, basis) });
        else if (foreign || key.name !== scope.name)
          membership.found.push({ member, foreign, exact, ...basis });
      }
    });
  });
  return membership;
}
