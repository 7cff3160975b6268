import { metaOf, readYaml, source, stringAt, type KubeObject, type Meta } from "watchkeeper";
import { z } from "zod";
import { complaintOf, struct, text } from "./schema.ts";

export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const KIND_LABEL = "iter8.tools/kind";
export const WATCH_LABEL = "iter8.tools/watch";
export const STATUS_ANNOTATION = "watchkeeper.dev/status";
export const OUTPUTS_ANNOTATION = "watchkeeper.dev/outputs";
export const HEAVIEST = 2 ** 32 - 1;
/** Of versions, and of templates. The status of many more would not fit an annotation. */
const MOST = 100;
/** Each gets an actor. */
const MOST_RESOURCES = 1000;
const TOO_MANY = `must list at most ${MOST}`;

const resourceSchema = struct({
  gvrShort: text.default(""),
  name: text.default(""),
  namespace: text.optional(),
});

const versionSchema = struct({
  weight: z.int(`must be a whole number from 0 to ${HEAVIEST}`).min(0).max(HEAVIEST).optional(),
  resources: z.array(resourceSchema).default([]),
});

const NO_VERSION = "must list at least one version";

export const specSchema = struct({
  versions: z
    .array(versionSchema, NO_VERSION)
    .min(1, NO_VERSION)
    .max(MOST, TOO_MANY)
    .refine(
      (versions) => versions.flatMap(({ resources }) => resources).length <= MOST_RESOURCES,
      `must list at most ${MOST_RESOURCES} resources in all`,
    ),
  routingTemplates: z
    .record(z.string(), struct({ gvrShort: text.default(""), template: text.default("") }))
    .refine((templates) => Object.keys(templates).length <= MOST, TOO_MANY)
    .default({}),
});
export type Spec = z.infer<typeof specSchema>;
export type DeclaredResource = z.infer<typeof resourceSchema>;

export interface Routemap {
  self: Meta;
  labels: Record<string, string>;
  /** Without our own two. */
  annotations: Record<string, string>;
  /** Our own two. */
  reported: { status?: string; outputs?: string };
  strSpec: string | undefined;
}

export const routemaps = source({
  kind: CONFIG_MAP,
  labels: { [KIND_LABEL]: "routemap", "iter8.tools/version": "v1.1" },
  select: selectRoutemap,
});

function selectRoutemap(object: KubeObject): Routemap {
  const { labels = {}, annotations: all = {} } = object.metadata;
  const { [STATUS_ANNOTATION]: status, [OUTPUTS_ANNOTATION]: outputs, ...annotations } = all;
  const strSpec = stringAt(object, "data", "strSpec");
  return { self: metaOf(object), labels, annotations, reported: { status, outputs }, strSpec };
}

/** A string says why there is none. */
export function parseSpec(strSpec: string | undefined): Spec | string {
  if (strSpec === undefined) return "data.strSpec is missing";
  try {
    return specSchema.parse(readYaml(strSpec, "strSpec")[0]?.value);
  } catch (error) {
    return complaintOf(error);
  }
}

/** Keeps a routemap's author from reading, and holding, the objects of other namespaces. */
export function confined(spec: Spec | string, own: string | undefined): Spec | string {
  if (typeof spec === "string") return spec;
  const stray = spec.versions
    .flatMap(({ resources }) => resources)
    .find(({ namespace = own }) => namespace !== own);
  return stray
    ? `${stray.gvrShort}/${stray.name} is in the namespace "${stray.namespace}", not the routemap's, which needs clusterScoped`
    : spec;
}
