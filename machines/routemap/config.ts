import { readFileSync } from "node:fs";
import { parseDuration, readYaml, UserError, type Fields } from "watchkeeper";
import { z } from "zod";
import { complaintOf, struct, text } from "./schema.ts";

const duration = text
  .transform(parseDuration)
  .pipe(z.number("must be a duration such as 15m or 1h30m, or 0 for never"));

const resourceType = struct({
  group: text.default(""),
  version: text.refine(Boolean, "is required"),
  resource: text.refine(Boolean, "is required"),
  conditions: z.array(text).default([]),
  allowPrivilegedOutput: z.boolean().default(false),
}).transform(({ group, version, resource, ...rest }) => ({
  kind: { group, version, plural: resource },
  ...rest,
}));

const DEFAULT_TYPES = {
  svc: { version: "v1", resource: "services" },
  service: { version: "v1", resource: "services" },
  cm: { version: "v1", resource: "configmaps" },
  deploy: { group: "apps", version: "v1", resource: "deployments", conditions: ["Available"] },
  isvc: {
    group: "serving.kserve.io",
    version: "v1beta1",
    resource: "inferenceservices",
    conditions: ["Ready"],
  },
  vs: { group: "networking.istio.io", version: "v1beta1", resource: "virtualservices" },
  httproute: { group: "gateway.networking.k8s.io", version: "v1beta1", resource: "httproutes" },
};

const schema = struct({
  resourceTypes: z.record(z.string(), resourceType).prefault(DEFAULT_TYPES),
  defaultResync: duration.prefault("15m"),
  clusterScoped: z.boolean().default(false),
});

export type ResourceType = z.infer<typeof resourceType>;

export interface Config {
  /** By short name. */
  types: ReadonlyMap<string, ResourceType>;
  /** 0 is never. */
  resyncMs: number;
  clusterScoped: boolean;
}

/** Iter8's controller configuration: the file that `CONFIG_FILE` names, if any, with `overrides` on top. */
export function readConfig(path: string | undefined, overrides: Fields = {}): Config {
  try {
    const file = z.looseObject({}).parse((path && readYaml(readFileSync(path), path)[0]?.value) || {});
    const { resourceTypes, defaultResync, clusterScoped } = schema.parse({ ...file, ...overrides });
    return { types: new Map(Object.entries(resourceTypes)), resyncMs: defaultResync, clusterScoped };
  } catch (error) {
    const where = path ? ` in ${path}` : "";
    throw new UserError(`Bad routemap configuration${where}. ${complaintOf(error)}`, { cause: error });
  }
}
