// kAppNav's selector rules, which are not those of Kubernetes. docs/applications.md lists the differences.
import { z } from "zod";
import { someOf } from "./text.ts";

export type Labels = Record<string, string>;

const requirementSchema = z.object({
  key: z.string(),
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
  values: z
    .array(z.string())
    .nullish()
    .transform((values) => values ?? []),
});
const selectorSchema = z.object({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: z.array(requirementSchema).nullish(),
});

type Requirement = z.infer<typeof requirementSchema>;

/** Requirements that must all hold. None match nothing, and an invalid selector has none. */
export interface Selector {
  requirements: Requirement[];
  /** What is wrong with it. */
  invalid?: string;
}

export function parseSelector(written: unknown): Selector {
  const { data, error } = selectorSchema.safeParse(written ?? {});
  if (!data) {
    const faults = error.issues.map(
      ({ path, message }) => `${["spec.selector", ...path].join(".")}: ${message}`,
    );
    return { requirements: [], invalid: someOf(faults) };
  }
  const equalities = Object.entries(data.matchLabels ?? {}).map(([key, value]): Requirement => ({
    key,
    operator: "In",
    values: [value],
  }));
  return { requirements: [...equalities, ...(data.matchExpressions ?? [])] };
}

function holds(
  { key, operator, values }: Requirement,
  labels: Labels,
  fold: (text: string) => string,
): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === "DoesNotExist";
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
  return values.some((listed) => fold(listed) === fold(value)) === (operator === "In");
}

export function matches({ requirements }: Selector, labels: Labels): boolean {
  return (
    requirements.length > 0 && requirements.every((one) => holds(one, labels, (text) => text.toLowerCase()))
  );
}

/** For an object that matches: whether it still does when case counts. */
export function matchesCase({ requirements }: Selector, labels: Labels): boolean {
  return requirements.every((one) => holds(one, labels, (text) => text));
}

const labelKey = (namespace: string, key: string): string => `${namespace}:${key}`;
const valueKey = (namespace: string, key: string, value: string): string =>
  `${namespace}:${key}=${value.toLowerCase()}`;

/** The index keys under which selectors look for an object. */
export function keysOfLabels(labels: Labels, namespace = ""): string[] {
  const keys = Object.entries(labels).flatMap(([key, value]) => [
    labelKey(namespace, key),
    valueKey(namespace, key, value),
  ]);
  return [labelKey(namespace, ""), ...keys];
}

/** For each requirement, index keys that between them hold every object that meets it. */
export function keysOfSelector({ requirements }: Selector, namespace = ""): string[][] {
  return requirements.map(({ key, operator, values }) =>
    operator === "In"
      ? [...new Set(values.map((value) => valueKey(namespace, key, value)))]
      : [labelKey(namespace, operator === "DoesNotExist" ? "" : key)],
  );
}
