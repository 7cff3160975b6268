import { metaOf, source, stringAt, type KubeObject, type Meta, type Reads } from "watchkeeper";
import { z } from "zod";
import { VALUES, type Value } from "./grade.ts";
import { parseKind, type GroupKind } from "./kinds.ts";
import { splitList } from "./text.ts";

export const CONFIG_NAME = "kappnav-config";

const kindSchema = z
  .string()
  .transform(parseKind)
  .pipe(z.custom<GroupKind>((kind) => kind !== undefined, "must be a well-known Kind, or group/Kind"));

/** The `applications` section. A switch that is not set is on where kAppNav's ConfigMap exists. */
export const sectionSchema = z.strictObject({
  annotateMembers: z.boolean().optional(),
  foreignMembers: z.boolean().optional(),
  ownerRefs: z.boolean().default(false),
  autoCreate: z
    .strictObject({
      partOf: z.boolean().optional(),
      kinds: z
        .array(kindSchema)
        .min(1)
        .prefault(["Deployment", "StatefulSet", "Service", "Ingress", "ConfigMap"]),
    })
    .prefault({}),
});

/** What is fixed when the daemon starts. */
export interface Options extends z.infer<typeof sectionSchema> {
  configNamespace: string;
  /** The daemon's own limit. */
  namespaces: string[] | undefined;
}

export interface KappnavConfig {
  self: Meta;
  /** Empty for all. */
  namespaces: string[];
  /** Absent if it is not set, or not usable. */
  precedence?: Value[];
  badPrecedence: boolean;
  unknownWord: string;
}

function parsePrecedence(json: string, unknownWord: string): Value[] | undefined {
  try {
    const words = z.array(z.unknown()).parse(JSON.parse(json));
    const values = words.flatMap((word) =>
      VALUES.filter((value) => word === value || (value === "Unknown" && word === unknownWord)),
    );
    return VALUES.every((value) => values.includes(value)) ? values : undefined;
  } catch {
    return undefined;
  }
}

function selectConfig(object: KubeObject): KappnavConfig {
  const unknownWord = stringAt(object.data, "status-unknown")?.trim() || "Unknown";
  const written = stringAt(object.data, "app-status-precedence");
  const precedence = written === undefined ? undefined : parsePrecedence(written, unknownWord);
  return {
    self: metaOf(object),
    namespaces: splitList(stringAt(object.data, "app-namespaces")),
    precedence,
    badPrecedence: written !== undefined && !precedence,
    unknownWord,
  };
}

export const kappnavConfigs = source({
  kind: { apiVersion: "v1", kind: "ConfigMap" },
  name: CONFIG_NAME,
  select: selectConfig,
});

/** The options and the ConfigMap, combined. */
export interface Settings {
  annotateMembers: boolean;
  foreignMembers: boolean;
  ownerRefs: boolean;
  partOf: boolean;
  precedence: readonly Value[];
  covers(namespace: string): boolean;
  /** A value as it is written in an annotation. */
  wordFor(value: Value): string;
}

export function readConfig(cluster: Reads, namespace: string): KappnavConfig | undefined {
  return cluster.get({ ...kappnavConfigs, namespace }, { name: CONFIG_NAME });
}

export function readSettings(cluster: Reads, options: Options): Settings {
  const config = readConfig(cluster, options.configNamespace);
  const installed = config !== undefined;
  const limits = [options.namespaces ?? [], config?.namespaces ?? []];
  return {
    annotateMembers: options.annotateMembers ?? installed,
    foreignMembers: options.foreignMembers ?? installed,
    ownerRefs: options.ownerRefs,
    partOf: options.autoCreate.partOf ?? installed,
    precedence: config?.precedence ?? VALUES,
    covers: (namespace) => limits.every((limit) => limit.length === 0 || limit.includes(namespace)),
    wordFor: (value) => (value === "Unknown" && config ? config.unknownWord : value),
  };
}
