import { describe, describeKind, Unknown, type ObjectKey, type OpenSource, type Reads } from "watchkeeper";
import { kindOf, type Reference } from "./spec.ts";

/** Why a step cannot go on, and which object would have to change. */
export class Problem {
  constructor(
    readonly message: string,
    readonly blocker?: ObjectKey,
  ) {}
}

/** Follows a reference. An unserved or forbidden kind is a problem for those who name it, and nobody else. */
export function lookUp<T>(
  cluster: Reads,
  anyKind: OpenSource<T>,
  ref: Reference,
  defaultNamespace: string | undefined,
): { key: ObjectKey; value: T } | Problem {
  const found = cluster.attempt(() => {
    const kind = kindOf(ref);
    const resource = cluster.served(kind);
    if (!resource) return new Problem(`the cluster does not serve ${describeKind(kind)}`);
    const namespace = resource.namespaced ? (ref.namespace ?? defaultNamespace) : undefined;
    const key = { group: resource.group, kind: resource.kind, namespace, name: ref.name ?? "" };
    const value = cluster.get({ ...anyKind, kind }, key);
    return value === undefined ? new Problem(`${describe(key)} does not exist`, key) : { key, value };
  });
  return found instanceof Unknown ? new Problem(found.message) : found;
}
