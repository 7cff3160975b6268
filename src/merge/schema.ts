import { dig, fieldsAt, listAt, stringAt } from "../json/narrow.ts";

const GVK = "x-kubernetes-group-version-kind";

interface Kind {
  group: string;
  version: string;
  kind: string;
}

/** How one field merges, read lazily from an OpenAPI v3 document. A list's properties are those of its items. */
export class Schema {
  readonly mergeKey: string | undefined;
  readonly #strategies: string[];
  readonly #properties = new Map<string, Schema>();

  constructor(
    private readonly node: unknown,
    private readonly schemas: unknown,
  ) {
    this.mergeKey = stringAt(node, "x-kubernetes-patch-merge-key");
    this.#strategies = stringAt(node, "x-kubernetes-patch-strategy")?.split(",") ?? [];
  }

  has(strategy: "merge" | "replace" | "retainKeys"): boolean {
    return this.#strategies.includes(strategy);
  }

  property(name: string): Schema | undefined {
    let property = this.#properties.get(name);
    if (property) return property;
    const node = dig(this.#resolve(this.node), "properties", name);
    if (node) this.#properties.set(name, (property = new Schema(node, this.schemas)));
    return property;
  }

  #resolve(node: unknown): unknown {
    const reference = stringAt(node, "$ref")?.split("/").at(-1);
    const inner = reference ? dig(this.schemas, reference) : (dig(node, "items") ?? listAt(node, "allOf")[0]);
    return inner ? this.#resolve(inner) : node;
  }
}

export function schemaOf(document: unknown, kind: Kind): Schema | undefined {
  const schemas = fieldsAt(document, "components", "schemas") ?? {};
  const root = Object.values(schemas).find((node) => listAt(node, GVK).some((tag) => names(tag, kind)));
  return root ? new Schema(root, schemas) : undefined;
}

export function takesStrategicPatch(document: unknown, kind: Kind): boolean {
  return Object.values(fieldsAt(document, "paths") ?? {}).some(
    (path) =>
      names(dig(path, "patch", GVK), kind) &&
      dig(path, "patch", "requestBody", "content", "application/strategic-merge-patch+json") !== undefined,
  );
}

function names(tag: unknown, { group, version, kind }: Kind): boolean {
  return dig(tag, "kind") === kind && dig(tag, "version") === version && dig(tag, "group") === group;
}

/** What tells an item of a merging list from the others: its merge key's value, or else itself. */
export function identity(item: unknown, { mergeKey }: Schema): unknown {
  return mergeKey === undefined ? item : dig(item, mergeKey);
}
