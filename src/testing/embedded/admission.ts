import { dig, fieldsAt, isFields, type Fields } from "../../json/narrow.ts";
import { withSecretData } from "../../kube/secret-data.ts";
import { CRD, type Kind } from "./kinds.ts";

/** What the server changes in an object before it stores it. Defaults of built-in kinds are not modelled. */
export function admitted(kind: Kind, object: Fields): Fields {
  const { apiVersion, kind: name, metadata, ...content } = object;
  if (kind.custom) return { apiVersion, kind: name, metadata, ...fieldsAt(conformed(content, kind.schema)) };
  if (kind.kind === CRD.kind)
    return { ...object, status: { conditions: [{ type: "Established", status: "True" }] } };
  return withSecretData(object);
}

/** Drops the fields that a CRD's schema does not know, and fills in its defaults. */
function conformed(value: unknown, schema: unknown): unknown {
  if (!isFields(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => conformed(item, schema.items));
  if (!isFields(value)) return value;
  const open = schema["x-kubernetes-preserve-unknown-fields"] === true;
  const keys = new Set([...Object.keys(value), ...Object.keys(fieldsAt(schema, "properties") ?? {})]);
  const fields = [...keys].flatMap((key) => {
    const declared = dig(schema, "properties", key) ?? schema.additionalProperties;
    if (!declared) return open ? [[key, value[key]]] : [];
    const field = dig(value, key) ?? dig(declared, "default");
    return field === undefined ? [] : [[key, conformed(field, declared)]];
  });
  return Object.fromEntries(fields);
}
