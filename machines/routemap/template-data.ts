import { GoMap, Pointer, Struct, Unsigned, type Value } from "watchkeeper/go-template";
import type { DeclaredResource, Routemap, Spec } from "./spec.ts";

/** What templates and the A/B/n service are told of a version. */
export interface Share {
  weight: number;
  signature: string;
}

/** What templates can see of a routemap's metadata. */
export interface VisiblePart extends Pick<Routemap, "labels" | "annotations"> {
  self: Pick<Routemap["self"], "namespace" | "name" | "uid">;
}

export function visiblePartOf({
  self: { namespace, name, uid },
  labels,
  annotations,
}: Routemap): VisiblePart {
  return { self: { namespace, name, uid }, labels, annotations };
}

/** The dot of a routing template, shaped like the struct that Iter8 passes. */
export function templateData(
  { self, labels, annotations }: VisiblePart,
  spec: Spec,
  versions: Share[],
): Value {
  const meta = {
    Name: self.name,
    Namespace: self.namespace ?? "",
    UID: self.uid,
    Labels: new GoMap(Object.entries(labels), ""),
    Annotations: new GoMap(Object.entries(annotations), ""),
  };
  const getters = Object.fromEntries(Object.entries(meta).map(([name, value]) => [`Get${name}`, value]));
  const Versions = spec.versions.map(({ resources, weight }, i) => {
    const Signature = new Pointer(versions[i]?.signature ?? null);
    const Weight = new Pointer(weight === undefined ? null : unsigned(weight));
    const fields = { Resources: resources.map(resourceData), Weight, Signature };
    return new Struct("version", fields, { GetSignature: Signature });
  });
  const templates = Object.entries(spec.routingTemplates).map(([name, template]): [string, Value] => [
    name,
    routingTemplateData(template),
  ]);
  const fields = {
    ObjectMeta: new Struct("ObjectMeta", meta, getters),
    Versions,
    RoutingTemplates: new GoMap(templates, routingTemplateData({ gvrShort: "", template: "" })),
  };
  const Weights = versions.map(({ weight }) => unsigned(weight));
  return new Struct("routemap", fields, { GetVersions: Versions, Weights, ...meta, ...getters });
}

function unsigned(weight: number): Unsigned {
  return new Unsigned(BigInt(weight));
}

function resourceData({ gvrShort, name, namespace }: DeclaredResource): Struct {
  return new Struct("resource", {
    GVRShort: gvrShort,
    Name: name,
    Namespace: new Pointer(namespace ?? null),
  });
}

function routingTemplateData({ gvrShort, template }: Spec["routingTemplates"][string]): Struct {
  return new Struct("routingTemplate", { GVRShort: gvrShort, Template: template });
}
