// Iter8 reads YAML into Go structs. These give the same leniency.
import { isFields, messageOf } from "watchkeeper";
import { z } from "zod";

/** Field names match without regard to case, a null is an absent field, and unknown fields are ignored. */
export function struct<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const names = new Map(Object.keys(shape).map((name) => [name.toLowerCase(), name]));
  const respell = (value: unknown): unknown => {
    if (!isFields(value)) return value ?? {};
    const set = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
    return Object.fromEntries(set.map(([key, item]) => [names.get(key.toLowerCase()) ?? "", item]));
  };
  return z.preprocess(respell, z.object(shape));
}

/** A number or a boolean where a string belongs becomes that string. */
export const text = z.preprocess(
  (value) => (["number", "bigint", "boolean"].includes(typeof value) ? String(value) : value),
  z.string(),
);

/** The first complaint, with its path. */
export function complaintOf(error: unknown): string {
  const [issue] = error instanceof z.ZodError ? error.issues : [];
  return issue ? [issue.path.join("."), issue.message].filter(Boolean).join(": ") : messageOf(error);
}
