import { dig, listAt, messageOf, stringAt } from "../json/narrow.ts";
import type { ApiResource, Client } from "./client.ts";
import { groupVersion } from "./objects.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/** Names a kind, by `kind` or by plural. With `group` and no `version`, it means the preferred version that has it. */
export type KindRef = ({ apiVersion: string } | { group: string; version?: string }) &
  ({ kind: string } | { plural: string });

export interface KindQuery {
  group: string;
  version?: string;
  name: string;
  by: "kind" | "plural";
}

/** One version of a group. With a `problem`, nothing is known of its kinds. */
interface Version {
  version: string;
  resources: ApiResource[];
  problem?: string;
}

export type Lookup =
  { state: "served"; resource: ApiResource } | { state: "unserved" } | { state: "unknown"; problem: string };

/** What a server served at one moment: each group's versions, the preferred first. */
export class Catalog {
  constructor(readonly groups: ReadonlyMap<string, Version[]>) {}

  find(ref: KindRef): Lookup {
    const { group, version: wanted, name, by } = queryOf(ref);
    for (const { version, resources, problem } of this.groups.get(group) ?? []) {
      if (wanted !== undefined && version !== wanted) continue;
      const resource = resources.find((candidate) => candidate[by] === name);
      if (resource) return { state: "served", resource };
      if (problem) return { state: "unknown", problem };
    }
    return { state: "unserved" };
  }
}

export function queryOf(ref: KindRef): KindQuery {
  const { group, version } = "apiVersion" in ref ? groupVersion(ref.apiVersion) : ref;
  return "kind" in ref
    ? { group, version, name: ref.kind, by: "kind" }
    : { group, version, name: ref.plural, by: "plural" };
}

/** `Deployment.apps/v1`, for messages. */
export function describeKind(ref: KindRef): string {
  const { group, version, name } = queryOf(ref);
  return `${name}${group && `.${group}`}${version === undefined ? "" : `/${version}`}`;
}

/** Two requests. A server without aggregated discovery costs one more for each version of a `needed` group. */
export async function discover(
  client: Client,
  needed: (group: string) => boolean = () => true,
): Promise<Catalog> {
  const roots = ["/api", "/apis"].map(async (path) => {
    const { body } = await client.request("GET", path, { accept: AGGREGATED });
    if (dig(body, "kind") === "APIGroupDiscoveryList") return listAt(body, "items").map(aggregatedGroup);
    const groups = path === "/api" ? [{ versions: [{ version: "v1" }] }] : listAt(body, "groups");
    const wanted = groups.filter((group) => needed(stringAt(group, "name") ?? ""));
    return Promise.all(wanted.map((group) => plainGroup(client, group)));
  });
  return new Catalog(new Map((await Promise.all(roots)).flat()));
}

function aggregatedGroup(item: unknown): [string, Version[]] {
  const group = stringAt(item, "metadata", "name") ?? "";
  const versions = listAt(item, "versions").map((entry): Version => {
    const version = stringAt(entry, "version") ?? "";
    const resources = listAt(entry, "resources").map((resource) =>
      resourceOf(group, version, resource, {
        kind: stringAt(resource, "responseKind", "kind") ?? "",
        plural: stringAt(resource, "resource") ?? "",
        namespaced: dig(resource, "scope") === "Namespaced",
        subresources: listAt(resource, "subresources").map((sub) => String(dig(sub, "subresource"))),
      }),
    );
    const stale = dig(entry, "freshness") === "Stale";
    return {
      version,
      resources,
      problem: stale ? `the server of ${group}/${version} does not answer` : undefined,
    };
  });
  return [group, versions];
}

async function plainGroup(client: Client, item: unknown): Promise<[string, Version[]]> {
  const group = stringAt(item, "name") ?? "";
  const versions = listAt(item, "versions").map(async (entry): Promise<Version> => {
    const version = stringAt(entry, "version") ?? "";
    try {
      const { body } = await client.request("GET", group ? `/apis/${group}/${version}` : `/api/${version}`);
      const all = listAt(body, "resources").map((raw) => ({
        raw,
        path: String(dig(raw, "name")).split("/"),
      }));
      const resources = all
        .filter(({ path }) => path.length === 1)
        .map(({ raw, path: [plural = ""] }) =>
          resourceOf(group, version, raw, {
            kind: stringAt(raw, "kind") ?? "",
            plural,
            namespaced: dig(raw, "namespaced") === true,
            subresources: all.flatMap(({ path }) => (path[0] === plural ? path.slice(1) : [])),
          }),
        );
      return { version, resources };
    } catch (error) {
      return { version, resources: [], problem: messageOf(error) };
    }
  });
  return [group, await Promise.all(versions)];
}

function resourceOf(
  group: string,
  version: string,
  raw: unknown,
  names: Pick<ApiResource, "kind" | "plural" | "namespaced" | "subresources">,
): ApiResource {
  const [verbs, shortNames] = [listAt(raw, "verbs").map(String), listAt(raw, "shortNames").map(String)];
  return { group, version, apiVersion: group ? `${group}/${version}` : version, verbs, shortNames, ...names };
}
