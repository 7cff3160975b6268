import { isFields, type Item, type Picture } from "watchkeeper";
import type { Observation } from "./observe.ts";

/** The entry as the output has it, with a row for each value. */
export function picture({ answer }: Pick<Observation, "answer">): Picture[] {
  if (!answer?.stored) return [];
  const rows = Object.entries(answer.stored).flatMap(([key, value]) => rowsOf(key, value));
  const title = answer.published ? "Published entry" : "Stored entry, still in use";
  return [{ type: "table", title, columns: ["Field", "Value"], rows }];
}

function rowsOf(path: string, value: unknown): Item[][] {
  const fields = isFields(value) ? Object.entries(value) : [];
  if (fields.length > 0) return fields.flatMap(([key, item]) => rowsOf(`${path}.${key}`, item));
  const items = isFields(value) ? [] : [value].flat();
  if (items.some(isFields)) return items.flatMap((item, i) => rowsOf(`${path}[${i}]`, item));
  return [[{ label: path }, { label: items.join(", ") || "(empty)" }]];
}
