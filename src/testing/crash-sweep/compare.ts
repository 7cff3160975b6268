import { isFields } from "../../json/narrow.ts";
import type { KubeObject } from "../../kube/objects.ts";

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/**
 * Objects as lines of `Kind/name.path = value`, without what differs between two runs that are both right: the
 * namespace, times, versions and the order of maps in a list. A uid becomes the name of the object that has it.
 */
export function linesOf(objects: KubeObject[], namespace: string, varying?: RegExp): string[] {
  const names = new Map(objects.map(({ kind, metadata }) => [metadata.uid, `${kind}/${metadata.name}`]));
  return objects.flatMap(({ metadata, ...object }) => {
    const lasting = {
      ...metadata,
      resourceVersion: undefined,
      generation: undefined,
      managedFields: undefined,
    };
    const text = JSON.stringify({ ...object, metadata: lasting })
      .replace(UID, (uid) => names.get(uid) ?? "UID")
      .replace(TIME, "TIME");
    const plain = withoutRun(text, namespace, varying);
    return flatten(JSON.parse(plain), withoutRun(`${object.kind}/${metadata.name}`, namespace, varying));
  });
}

export function withoutRun(text: string, namespace: string, varying?: RegExp): string {
  return (varying ? text.replace(new RegExp(varying, "g"), "*") : text).replaceAll(namespace, "NAMESPACE");
}

/** Lines that only the first has, as `- line`, and only the second, as `+ line`. Repeats count. */
export function differences(expected: string[], actual: string[]): string[] {
  const missing = [...expected];
  const extra: string[] = [];
  for (const line of actual) {
    const at = missing.indexOf(line);
    if (at < 0) extra.push(line);
    else missing.splice(at, 1);
  }
  return [...missing.map((line) => `- ${line}`), ...extra.map((line) => `+ ${line}`)];
}

function flatten(value: unknown, path: string): string[] {
  if (isFields(value)) return Object.entries(value).flatMap(([key, each]) => flatten(each, `${path}.${key}`));
  if (Array.isArray(value) && value.every(isFields))
    return value.map((item) => `${path}[] = ${flatten(item, "").toSorted().join(", ")}`);
  return [`${path} = ${JSON.stringify(value)}`];
}
