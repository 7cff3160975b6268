import { isFields, listAt, stringAt, type Fields } from "../json/narrow.ts";
import { readYaml, YamlError } from "./yaml.ts";

export interface ManifestDocument {
  object: Fields & { apiVersion: string; kind: string };
  number: number;
  line: number;
}

/** The objects in a file, with Lists flattened. With `refuse`, a document that is no manifest goes there and the rest are read. */
export function readManifests(
  input: string | Uint8Array,
  file: string,
  refuse?: (error: YamlError) => void,
): ManifestDocument[] {
  return readYaml(input, file).flatMap(({ value, number, line }) => {
    const fail = (problem: string): never[] => {
      const error = new YamlError(file, problem, line);
      if (!refuse) throw error;
      refuse(error);
      return [];
    };
    return flatten(value, fail).map((object) => ({ object, number, line }));
  });
}

function flatten(value: unknown, fail: (problem: string) => never[]): ManifestDocument["object"][] {
  if (!isFields(value)) return fail("a manifest must be a map with apiVersion and kind");
  const [apiVersion, kind] = [stringAt(value, "apiVersion"), stringAt(value, "kind")];
  if (!apiVersion || !kind) return fail(`the object has no ${apiVersion ? "kind" : "apiVersion"}`);
  if (!kind.endsWith("List") || !Array.isArray(value.items)) return [{ ...value, apiVersion, kind }];
  return listAt(value, "items").flatMap((item) => {
    const bare = isFields(item) && item.apiVersion === undefined && item.kind === undefined;
    return flatten(bare ? { apiVersion, kind: kind.slice(0, -"List".length), ...item } : item, fail);
  });
}
