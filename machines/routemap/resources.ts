import { conditionsOf, dig, fieldsAt, fingerprint, metaOf, numberAt, source } from "watchkeeper";
import type { KubeObject, Meta } from "watchkeeper";
import { WATCH_LABEL } from "./spec.ts";

export const FINALIZER = "iter8.tools/finalizer";
export const WEIGHT_ANNOTATION = "iter8.tools/weight";

/** What is kept of a version's resource. */
export interface Resource {
  self: Meta;
  /** By lower-case type. A type that is not true is left out. */
  conditions: Record<string, "true" | "stale">;
  weight?: string;
  /** A hash of what it runs. */
  content: string;
}

export const versionResources = source({ labels: { [WATCH_LABEL]: "true" }, select: selectResource });

function selectResource(object: KubeObject): Resource {
  return {
    self: metaOf(object),
    conditions: trueConditions(object),
    weight: object.metadata.annotations?.[WEIGHT_ANNOTATION],
    content: fingerprint(contentOf(object)),
  };
}

function trueConditions({ metadata: { generation = 0 }, status }: KubeObject): Resource["conditions"] {
  const met = new Map<string, "true" | "stale">();
  const unmet = new Set<string>();
  for (const condition of conditionsOf(status)) {
    const type = condition.type.toLowerCase();
    const observed = numberAt(condition, "observedGeneration") ?? numberAt(status, "observedGeneration");
    if (condition.status.toLowerCase() !== "true") unmet.add(type);
    else if (met.get(type) !== "stale")
      met.set(type, (observed ?? generation) < generation ? "stale" : "true");
  }
  return Object.fromEntries([...met].filter(([type]) => !unmet.has(type)));
}

/** Scaling does not change what a version runs. */
function contentOf(object: KubeObject): unknown {
  if (object.kind === "ConfigMap") return { data: object.data, binaryData: object.binaryData };
  const spec = fieldsAt(object, "spec");
  return spec ? { ...spec, replicas: undefined } : (dig(object, "spec") ?? null);
}
