import {
  describe,
  dig,
  groupVersion,
  listAt,
  sameJson,
  stringAt,
  type ApiResource,
  type Manifest,
} from "watchkeeper";
import { refOf, type Catalog } from "watchkeeper/kube";
import { CRD, groupKind, idOf } from "../kinds.ts";
import type { Checked } from "./check.ts";

/** An object of the input, with its namespace settled. */
export interface Planned {
  manifest: Manifest;
  source?: string;
  resource: ApiResource;
  /** False if the server did not know the kind when the run began. */
  served: boolean;
  /** The CRD in the input that defines its kind. */
  definition?: Manifest;
  /** Set on the Namespace of `ensureNamespace`, which is never a set's member. */
  implied?: boolean;
}

export interface Scope {
  catalog: Catalog;
  /** For objects that name none. */
  namespace: string;
  /** An object in another namespace is an error. */
  namespaceIsExplicit: boolean;
  /** An unknown kind is then no error, and any served version will do. */
  deleting: boolean;
}

/** Finds each object's resource and namespace, and collapses equal copies. What is wrong is added to `problems`. */
export function plan(checked: Checked[], scope: Scope, problems: string[]): Planned[] {
  const definitions = new Map(
    checked
      .filter(({ manifest }) => groupKind(manifest) === CRD)
      .map(({ manifest }) => [definedKind(manifest), manifest]),
  );
  const planned = new Map<string, Planned>();
  for (const { manifest: given, source } of checked) {
    const kind = resolve(given, definitions.get(groupKind(given)), scope);
    if (typeof kind === "string") {
      problems.push(`${source}: ${kind}`);
      continue;
    }
    const namespace = kind.resource.namespaced ? (given.metadata.namespace ?? scope.namespace) : undefined;
    if (scope.namespaceIsExplicit && namespace !== undefined && namespace !== scope.namespace)
      problems.push(`${source}: its namespace is "${namespace}", but "${scope.namespace}" was asked for`);
    const manifest = { ...given, metadata: { ...given.metadata, namespace } };
    const twin = planned.get(idOf(manifest));
    if (!twin) planned.set(idOf(manifest), { manifest, source, ...kind });
    else if (!sameJson(twin.manifest, manifest))
      problems.push(`${source}: ${describe(refOf(manifest))} differs from its copy at ${twin.source}`);
  }
  return [...planned.values()];
}

function definedKind(definition: Manifest): string {
  return `${stringAt(definition, "spec", "names", "kind")}.${stringAt(definition, "spec", "group")}`;
}

function resolve(
  { apiVersion, kind, metadata }: Manifest,
  definition: Manifest | undefined,
  { catalog, deleting }: Scope,
): Pick<Planned, "resource" | "served" | "definition"> | string {
  const { group, version } = groupVersion(apiVersion);
  let found = catalog.find({ apiVersion, kind });
  if (deleting && found.state === "unserved") found = catalog.find({ group, kind });
  if (found.state === "served" && (deleting || !definition))
    return { resource: found.resource, served: true };
  if (found.state === "unknown") return `cannot tell whether ${kind} is served: ${found.problem}`;

  const offered = definition
    ? listAt(definition, "spec", "versions").flatMap((entry) =>
        dig(entry, "served") ? dig(entry, "name") : [],
      )
    : (catalog.groups.get(group) ?? [])
        .filter(({ resources }) => resources.some((resource) => resource.kind === kind))
        .map((entry) => entry.version);
  if (!deleting && !offered.includes(version)) {
    const cure = offered.length > 0 ? `it is served at ${offered.join(", ")}` : guess(kind, catalog);
    return `there is no kind "${kind}" in ${apiVersion}; ${cure}`;
  }
  const plural = stringAt(definition, "spec", "names", "plural") ?? "";
  const namespaced = definition
    ? dig(definition, "spec", "scope") !== "Cluster"
    : Boolean(metadata.namespace);
  const names = { group, version, apiVersion, kind, plural, shortNames: [] };
  const resource = { ...names, namespaced, verbs: [], subresources: [] };
  return { resource, served: found.state === "served", definition };
}

/** A kind of nearly that name, or of that name in another group. */
function guess(kind: string, { groups }: Catalog): string {
  const letters = kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const resources = [...groups.values()].flat().flatMap((version) => version.resources);
  const near = resources.find((resource) => resource.kind.toLowerCase() === letters);
  return near ? `did you mean ${near.kind} in ${near.apiVersion}?` : "is its CRD missing?";
}
