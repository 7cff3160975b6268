import { fieldsAt, isFields, type Fields } from "../../json/narrow.ts";

/** Moves a Secret's `stringData` into `data`, as the server does. Any other object is returned as it is. */
export function withSecretData<T extends Fields>(object: T): T {
  if (object.apiVersion !== "v1" || object.kind !== "Secret" || !isFields(object.stringData)) return object;
  const encoded = Object.entries(object.stringData).map(([key, text]) => [
    key,
    Buffer.from(String(text)).toString("base64"),
  ]);
  return {
    ...object,
    stringData: undefined,
    data: { ...fieldsAt(object, "data"), ...Object.fromEntries(encoded) },
  };
}
