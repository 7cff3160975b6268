import { sameJson } from "../../json/compare.ts";
import { dig, fieldsAt, isFields, listAt, type Fields } from "../../json/narrow.ts";
import { ApiError } from "../../kube/api-error.ts";
import type { Kind } from "./kinds.ts";

export interface Writer {
  manager: string;
  operation: "Apply" | "Update";
  subresource?: string;
  time: string;
}

/** A writer, and the paths of the fields that it set. */
export interface Owner extends Writer {
  paths: Set<string>;
}

/** The lists that apply merges item by item, and the fields that identify an item. Any other list is one value. */
const METADATA_LISTS = { finalizers: [], ownerReferences: ["uid"] };
const BUILT_IN_LISTS = {
  ...METADATA_LISTS,
  containers: ["name"],
  initContainers: ["name"],
  env: ["name"],
  volumes: ["name"],
  volumeMounts: ["mountPath"],
  ports: ["port", "containerPort"],
};
/** Marks a path's step as a list item. No field's name starts so. */
const ITEM = "\0";
const UNOWNED = /^\["(apiVersion|kind|metadata","(?!labels|annotations|finalizers|ownerReferences))/;

/** An object as the values at the ends of its paths. */
type Leaves = Map<string, unknown>;

/** RFC 7396. */
export function merged(current: unknown, patch: Fields): Fields {
  const fields = new Map(Object.entries(fieldsAt(current) ?? {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) fields.delete(key);
    else fields.set(key, isFields(value) ? merged(fields.get(key), value) : value);
  }
  return Object.fromEntries(fields);
}

/** An ordinary write takes over the fields that it changes. */
export function afterUpdate(kind: Kind, owners: Owner[], writer: Writer, from: Fields, to: Fields): Owner[] {
  const [before, after] = [leavesOf(kind, from), leavesOf(kind, to)];
  const changed = (path: string): boolean => !sameJson(before.get(path), after.get(path));
  const own = owners.find((owner) => sameWriter(owner, writer))?.paths;
  const paths = [...after.keys()].filter((path) => !UNOWNED.test(path) && (own?.has(path) || changed(path)));
  return reassigned(owners, writer, paths, changed);
}

/** Server-side apply: sets the fields given, and drops those that this writer alone had set and now leaves out. */
export function applied(
  kind: Kind,
  { object, owners }: { object: Fields; owners: Owner[] },
  writer: Writer,
  body: Fields,
  force: boolean,
): { object: Fields; owners: Owner[] } {
  const [current, wanted] = [leavesOf(kind, object), leavesOf(kind, body)];
  const others = owners.filter((owner) => !sameWriter(owner, writer));
  const changed = (path: string): boolean =>
    wanted.has(path) && !sameJson(current.get(path), wanted.get(path));
  const rival = others.find(({ paths }) => [...paths].some(changed));
  if (rival && !force) throw new ApiError(409, `Apply failed: conflict with "${rival.manager}"`);
  const result = new Map([...current, ...wanted]);
  for (const path of owners.find((owner) => sameWriter(owner, writer))?.paths ?? []) {
    if (!wanted.has(path) && !others.some(({ paths }) => paths.has(path))) result.delete(path);
  }
  const paths = [...wanted.keys()].filter((path) => !UNOWNED.test(path));
  return { object: fieldsAt(assembled(result)) ?? {}, owners: reassigned(owners, writer, paths, changed) };
}

function reassigned(
  owners: Owner[],
  writer: Writer,
  paths: string[],
  lost: (path: string) => boolean,
): Owner[] {
  const others = owners
    .filter((owner) => !sameWriter(owner, writer))
    .map((owner) => ({ ...owner, paths: new Set([...owner.paths].filter((path) => !lost(path))) }));
  return [...others, { ...writer, paths: new Set(paths) }].filter((owner) => owner.paths.size > 0);
}

function sameWriter(a: Writer, b: Writer): boolean {
  return a.manager === b.manager && a.operation === b.operation && a.subresource === b.subresource;
}

function leavesOf(kind: Kind, object: Fields): Leaves {
  const leaves: Leaves = new Map();
  function visit(value: unknown, path: string[]): void {
    const lists = path[0] === "metadata" ? METADATA_LISTS : kind.custom ? {} : BUILT_IN_LISTS;
    const keys = dig(lists, path.at(-1) ?? "");
    const idOf = (item: unknown): unknown =>
      isFields(item) && Array.isArray(keys) ? keys.map((key) => item[key]) : item;
    const children =
      keys && Array.isArray(value)
        ? value.map((item): [string, unknown] => [ITEM + JSON.stringify(idOf(item)), item])
        : Object.entries(fieldsAt(value) ?? {});
    for (const [key, child] of children) visit(child, [...path, key]);
    if (children.length === 0 && path.length > 0 && value !== undefined && value !== null)
      leaves.set(JSON.stringify(path), value);
  }
  visit(object, []);
  return leaves;
}

function assembled(leaves: Leaves): unknown {
  type Branch = { value?: unknown; children: Map<string, Branch> };
  const root: Branch = { children: new Map() };
  for (const [path, value] of leaves) {
    let branch = root;
    for (const key of listAt(JSON.parse(path)).map(String)) {
      const child: Branch = branch.children.get(key) ?? { children: new Map() };
      branch.children.set(key, child);
      branch = child;
    }
    branch.value = value;
  }
  function valueOf({ value, children }: Branch): unknown {
    const entries = [...children].map(([key, child]) => [key, valueOf(child)] as const);
    if (entries.length === 0) return value;
    return entries[0]?.[0].startsWith(ITEM) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  return valueOf(root);
}
