import { dig, fieldsAt, isFields, stringAt, UserError, type Manifest } from "watchkeeper";
import { groupKind, SERVERS_OWN } from "../kinds.ts";
import { isWorkload } from "./order.ts";

const TEXT_MAPS: Record<string, string[]> = {
  ConfigMap: ["data", "binaryData"],
  Secret: ["data", "stringData"],
};
const TEMPLATES = ["spec.template", "spec.jobTemplate", "spec.jobTemplate.spec.template"];

/** Objects, each with where it came from, and what went wrong in reading them. */
export interface Input {
  documents: { object: unknown; source: string }[];
  problems: string[];
  /** Signs that some manifests were missed. They matter to prune alone, which would delete those objects. */
  gaps: string[];
}

export interface Checked {
  manifest: Manifest;
  source: string;
}

/** Nothing was written. The message lists every problem. */
export class InputError extends UserError {
  constructor(readonly problems: string[]) {
    super(problems.length === 1 ? problems[0] : `${problems.length} problems:\n${problems.join("\n")}`);
  }
}

export function inputOf(objects: Input | readonly unknown[]): Input {
  if ("documents" in objects) return objects;
  const documents = objects.map((object, i) => ({ object, source: `object ${i + 1}` }));
  return { documents, problems: [], gaps: [] };
}

/** The documents that name an object. Whatever is wrong is added to `problems`. */
export function check({ documents }: Input, problems: string[]): Checked[] {
  return documents.flatMap(({ object, source }) => {
    const manifest = manifestOf(object);
    const found = typeof manifest === "string" ? [manifest] : notText(manifest);
    for (const problem of found) problems.push(`${source}: ${problem}`);
    return typeof manifest === "string" ? [] : [{ manifest, source }];
  });
}

function manifestOf(object: unknown): Manifest | string {
  const [apiVersion, kind] = [stringAt(object, "apiVersion"), stringAt(object, "kind")];
  if (!isFields(object) || !apiVersion || !kind) return "a manifest must be a map with apiVersion and kind";
  const given = fieldsAt(object, "metadata") ?? {};
  if (given.name === undefined || given.name === null || given.name === "")
    return `the ${kind} has no metadata.name${given.generateName ? "; generateName cannot be applied" : ""}`;
  const { name, namespace = null } = given;
  if (typeof name !== "string") return "metadata.name is not a string; quote it";
  if (namespace !== null && typeof namespace !== "string")
    return "metadata.namespace is not a string; quote it";
  const invalid = [name, namespace].find((part) => part && /^\.\.?$|[/%]/.test(part));
  if (invalid) return `"${invalid}" is not a valid name`;
  const kept = Object.fromEntries(Object.entries(given).filter(([key]) => !SERVERS_OWN.includes(key)));
  return { ...object, apiVersion, kind, metadata: { ...kept, name, namespace: namespace || undefined } };
}

/** YAML reads `yes` and `8080` as a boolean and a number. The value itself may be secret, so is not shown. */
function notText(manifest: Manifest): string[] {
  const metadata = ["metadata", ...(isWorkload(manifest) ? TEMPLATES.map((path) => `${path}.metadata`) : [])];
  const paths = metadata.flatMap((path) => [`${path}.labels`, `${path}.annotations`]);
  return [...paths, ...(TEXT_MAPS[groupKind(manifest)] ?? [])].flatMap((path) => {
    const map = dig(manifest, ...path.split(".")) ?? {};
    if (!isFields(map)) return [`${path} must be a map`];
    return Object.keys(map)
      .filter((key) => typeof (map[key] ?? "") !== "string")
      .map((key) => `${path}.${key} is not a string; quote it`);
  });
}
