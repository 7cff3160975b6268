// The output ConfigMap: Helm's values, and beside them what must outlive any one daemon.
import { canonicalJson, messageOf, source, stringAt, type ObjectKey, type Reads } from "watchkeeper";
import { z } from "zod";
import { documentIn } from "../document.ts";
import type { Entry } from "../entry.ts";
import { lastValuesSchema } from "../globals/sources.ts";
import { CONFIG_MAP } from "../inputs.ts";

export const VALUES = "values.yaml";
const STATE = "state.json";

const entriesSchema = z
  .array(z.custom<Entry>((entry) => Boolean(stringAt(entry, "name")), "an entry needs a name"))
  .refine(
    (entries) => new Set(entries.map(({ name }) => name)).size === entries.length,
    "a name is repeated",
  );
const valuesSchema = z.object({
  nodeManager: z.object({ internal: z.object({ nodeGroups: entriesSchema }) }),
});

const stateSchema = z.object({
  last: lastValuesSchema.default({}),
  /** By entry: the uid of the NodeGroup CRD under which its group was last seen. */
  crds: z.record(z.string(), z.string()).default({}),
});

export const contentSchema = z.object({ entries: entriesSchema, state: stateSchema });
export type Content = z.infer<typeof contentSchema>;

/** A key that is missing or blank gives no content, and no problem. */
export type Output = Partial<Content> & { problem?: string };

export const outputs = source<Output>({
  kind: CONFIG_MAP,
  select(object) {
    try {
      const entries = documentIn(object, VALUES, valuesSchema)?.nodeManager.internal.nodeGroups;
      return { entries, state: documentIn(object, STATE, stateSchema) };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  },
});

export function readOutput(cluster: Reads, { namespace, name }: ObjectKey): Output | undefined {
  return cluster.get({ ...outputs, namespace, name }, { namespace, name });
}

/**
 * The ConfigMap's data. It is JSON because Helm reads YAML 1.1, in which a bare `0_8` or `on` is no string.
 * Characters that YAML forbids, or takes for line breaks, are escaped.
 */
export function render({ entries, state }: Content): Record<string, string> {
  const list = entries.length > 0 ? `[\n${entries.map(canonicalJson).join(",\n")}\n]` : "[]";
  const values = `{"nodeManager":{"internal":{"nodeGroups":${list}}}}\n`.replace(
    /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return { [VALUES]: values, [STATE]: canonicalJson(state) };
}
