import { WATCH, type Right } from "watchkeeper";
import type { Config } from "./config.ts";
import { mayCreate } from "./manifest.ts";

/** Any type may be a version's resource. Only some may be created, so a workload gets no `create` by default. */
export function rights({ types }: Config): Right[] {
  const verbs = [...WATCH, "patch"];
  const own = [...types.values()].map((type) => ({
    group: type.kind.group,
    resources: [type.kind.plural],
    verbs: mayCreate(type) ? [...verbs, "create", "delete"] : verbs,
  }));
  const all = [{ group: "", resources: ["configmaps"], verbs }, ...own];
  return [...new Map(all.map((right) => [JSON.stringify(right), right])).values()];
}
