import { readYaml, stringAt, UserError, type KubeObject } from "watchkeeper";
import type { z } from "zod";

/** The document under one key of a ConfigMap or Secret, or `undefined` if it is missing or blank. Errors say where. */
export function documentIn<T>(object: KubeObject, key: string, schema: z.ZodType<T>): T | undefined {
  const { data, error } = schema.optional().safeParse(jsonIn(object, key) ?? yamlIn(object, key));
  const [issue] = error?.issues ?? [];
  if (issue) throw new UserError([key, issue.path.join("."), issue.message].filter(Boolean).join(": "));
  return data;
}

/** Our own output must read back whatever a label holds. The YAML reader refuses some keys, and is far slower. */
function jsonIn(object: KubeObject, key: string): unknown {
  try {
    return JSON.parse(stringAt(object, "data", key) ?? "");
  } catch {
    return undefined;
  }
}

function yamlIn(object: KubeObject, key: string): unknown {
  // kubectl puts a file that is not UTF-8 under binaryData.
  const encoded = stringAt(object, object.kind === "Secret" ? "data" : "binaryData", key);
  const content = encoded === undefined ? stringAt(object, "data", key) : Buffer.from(encoded, "base64");
  const [first, second] = readYaml(content ?? "", key);
  if (second) throw new UserError(`${key} must hold one document`);
  return first?.value;
}
