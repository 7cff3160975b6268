// From a template to the object that may be applied.
import { fieldsAt, isFields, readYaml, stringAt, YamlError } from "watchkeeper";
import type { ApiResource, Manifest } from "watchkeeper";
import { render, TemplateError, type Value } from "watchkeeper/go-template";
import type { ResourceType } from "./config.ts";
import { KIND_LABEL } from "./spec.ts";

const ROUTING_GROUPS = ["networking.istio.io", "gateway.networking.k8s.io", "split.smi-spec.io"];
const HARMLESS = ["networking.k8s.io/ingresses", "/services", "/configmaps"];
const WORKLOADS = [
  "apps/deployments",
  "apps/statefulsets",
  "apps/replicasets",
  "/replicationcontrollers",
  "argoproj.io/rollouts",
];

/** Why a template gives no output. `state` is the substate of `pending` that reports it. */
export class OutputFault extends Error {
  constructor(
    readonly state: "templateError" | "outputRefused" | "outputConflict" | "applyFailed",
    message: string,
  ) {
    super(message);
  }
}

/** The YAML documents that a template gives. None means "leave the output as it is". */
export function renderDocuments(name: string, template: string, data: Value, steps?: number): unknown[] {
  try {
    const text = render(name, template, data, steps);
    return readYaml(text, `the output of template ${name}`).map(({ value }) => value);
  } catch (error) {
    if (!(error instanceof TemplateError || error instanceof YamlError)) throw error;
    throw new OutputFault("templateError", error.message);
  }
}

/** Checks a document against the type that its template names, and puts it in the routemap's namespace. */
export function manifestOf(
  template: string,
  document: unknown,
  { apiVersion, kind, namespaced }: ApiResource,
  namespace: string | undefined,
): Manifest {
  const fault = (problem: string): Error =>
    new OutputFault("templateError", `template ${template} ${problem}`);
  const [metadata, name] = [fieldsAt(document, "metadata"), stringAt(document, "metadata", "name")];
  if (!isFields(document) || !document.apiVersion || !document.kind || !name)
    throw fault("must give an object with apiVersion, kind and metadata.name");
  // The write goes where the manifest says, so this is also what keeps it to the configured types.
  if (document.apiVersion !== apiVersion || document.kind !== kind)
    throw fault(`must give a ${kind} of ${apiVersion}, as its gvrShort says`);
  if (!namespaced) throw fault(`gives a ${kind}, which has no namespace`);
  if (metadata?.namespace && metadata.namespace !== namespace)
    throw fault(`must leave metadata.namespace out, or give the routemap's, ${namespace}`);
  return {
    ...document,
    apiVersion,
    kind,
    metadata: Object.assign({}, metadata, { name, namespace, ownerReferences: undefined }),
  };
}

/** Whoever can write a ConfigMap must not gain the daemon's rights. */
export function isPrivileged(manifest: Manifest, { group, plural }: ApiResource): boolean {
  if (marksRoutemap(manifest)) return true;
  if (isRoutingType({ group, plural })) return false;
  const only = (value: unknown, ...keys: string[]): boolean =>
    isFields(value) && Object.keys(value).every((key) => keys.includes(key));
  const scalesOnly =
    only(manifest, "apiVersion", "kind", "metadata", "spec") &&
    only(manifest.metadata, "name", "namespace", "ownerReferences") &&
    only(manifest.spec, "replicas");
  return !(scalesOnly && WORKLOADS.includes(`${group}/${plural}`));
}

/** Of any other type, a routemap can at most scale an object, so it never creates or deletes one. */
export function mayCreate({ kind, allowPrivilegedOutput }: ResourceType): boolean {
  return allowPrivilegedOutput || isRoutingType(kind);
}

function isRoutingType({ group, plural }: { group: string; plural: string }): boolean {
  return ROUTING_GROUPS.includes(group) || HARMLESS.includes(`${group}/${plural}`);
}

export function marksRoutemap(object: { kind: string }): boolean {
  return object.kind === "ConfigMap" && stringAt(object, "metadata", "labels", KIND_LABEL) === "routemap";
}
