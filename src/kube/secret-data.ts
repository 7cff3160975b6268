import { fieldsAt, type Fields } from "../json/narrow.ts";

/** Moves a Secret's `stringData` into `data`, as the server does. Any other object is returned as it is. */
export function withSecretData<T extends Fields>(object: T): T {
  if (object.apiVersion !== "v1" || object.kind !== "Secret" || object.stringData === undefined)
    return object;
  const encoded = Object.entries(fieldsAt(object, "stringData") ?? {}).map(
    ([key, value]): [string, unknown] => [
      key,
      typeof value === "string" ? Buffer.from(value).toString("base64") : value,
    ],
  );
  const folded = { ...object, data: { ...fieldsAt(object, "data"), ...Object.fromEntries(encoded) } };
  Reflect.deleteProperty(folded, "stringData");
  return folded;
}
