import { readYaml, stringAt, UserError, type KubeObject } from "watchkeeper";

/** The YAML or JSON document under one key of a ConfigMap or Secret. A missing or blank one is `undefined`. */
export function documentIn(object: KubeObject, key: string): unknown {
  // kubectl puts a file that is not UTF-8 under binaryData.
  const encoded = stringAt(object, object.kind === "Secret" ? "data" : "binaryData", key);
  const content = encoded === undefined ? stringAt(object, "data", key) : Buffer.from(encoded, "base64");
  const [first, second] = readYaml(content ?? "", key);
  if (second) throw new UserError(`${key} must hold one document`);
  return first?.value;
}
