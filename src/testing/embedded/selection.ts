import type { KubeObject } from "../../kube/objects.ts";
import type { Kind } from "./kinds.ts";
import { notModelled } from "./refusal.ts";
import type { Change } from "./storage.ts";

const LABEL = /^([\w./-]+)=([\w.-]*)$/;
const NAME = /^metadata\.name=((?:[^\\,=]|\\.)*)$/;

/** Which objects a list or a watch covers, and how it shows them. */
export class Selection {
  readonly #labels: [key: string, value: string][];
  readonly #name: string | undefined;

  constructor(
    private readonly kind: Kind,
    private readonly namespace: string | undefined,
    query: URLSearchParams,
    private readonly metadataOnly: boolean,
  ) {
    const [labels, fields] = [query.get("labelSelector"), query.get("fieldSelector")];
    this.#labels = (labels ? labels.split(",") : []).map((term) => {
      const [, key, value = ""] = LABEL.exec(term) ?? [];
      if (!key) throw notModelled(`the label selector ${labels}`);
      return [key, value];
    });
    this.#name = NAME.exec(fields ?? "")?.[1]?.replace(/\\(.)/g, "$1");
    if (fields && this.#name === undefined) throw notModelled(`the field selector ${fields}`);
  }

  covers({ metadata: { namespace, name, labels } }: KubeObject): boolean {
    const placed = (this.namespace ?? namespace) === namespace && (this.#name ?? name) === name;
    return placed && this.#labels.every(([key, value]) => labels?.[key] === value);
  }

  shown(object: KubeObject): KubeObject {
    return this.metadataOnly
      ? { apiVersion: "meta.k8s.io/v1", kind: "PartialObjectMetadata", metadata: object.metadata }
      : { ...object, apiVersion: this.kind.apiVersion };
  }

  /** An object that stops matching is reported as deleted, as it last matched. */
  eventFor({ before, after, version }: Change): { type: string; object: KubeObject } | undefined {
    const was = before && this.covers(before);
    if (after && this.covers(after)) return { type: was ? "MODIFIED" : "ADDED", object: this.shown(after) };
    if (!was) return undefined;
    const metadata = { ...before.metadata, resourceVersion: String(version) };
    return { type: "DELETED", object: this.shown({ ...before, metadata }) };
  }
}
