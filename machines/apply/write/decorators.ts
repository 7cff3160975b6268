import type { ApiResource, KubeObject, Manifest } from "watchkeeper";
import { MERGE_PATCH, type Client } from "watchkeeper/kube";
import type { Schema } from "watchkeeper/merge";
import { annotation, groupKind, label, stamped } from "../kinds.ts";
import { send } from "./send.ts";

export const PART_OF = "applyset.kubernetes.io/part-of";

export interface ApplyContext {
  client: Client;
  resource: ApiResource;
  /** Just read, and `undefined` if there is none. */
  live: KubeObject | undefined;
  /** Every object of the run. */
  objects: readonly Manifest[];
  dryRun: boolean;
  fieldManager: string;
  forceConflicts: boolean;
  /** Annotations to write outside the record, so that a later run does not remove them. */
  marks: Record<string, string>;
  /** How the kind merges, or `undefined` if it takes a JSON merge patch. */
  schema(): Promise<Schema | undefined>;
  warn(message: string): void;
}

export interface Written {
  outcome: "created" | "configured" | "unchanged" | "skipped";
  /** As the server now has it. By default, the live object. */
  object?: KubeObject;
}

export type ApplyFn = (object: Manifest, context: ApplyContext) => Promise<Written>;

/** May change the object (not its identity), skip `next`, or act after it. It runs for a diff and for each retry. */
export type Decorator = (next: ApplyFn) => ApplyFn;

/** The last decorator is outermost. */
export function decorate(innermost: ApplyFn, decorators: readonly Decorator[]): ApplyFn {
  return decorators.reduce((next, decorator) => decorator(next), innermost);
}

/** Leaves alone an existing Secret or ConfigMap that is marked to be deployed once, bar its set's label. */
export const deployOnce: Decorator = (next) => async (object, context) => {
  const once =
    ["Secret", "ConfigMap"].includes(groupKind(object)) &&
    annotation(object, "mia-platform.eu/deploy") === "once";
  if (!once || !context.live) return next(object, context);
  const set = label(object, PART_OF);
  if (set === undefined || set === label(context.live, PART_OF)) return { outcome: "skipped" };
  const body = { metadata: { labels: { [PART_OF]: set } } };
  return { outcome: "skipped", object: await send(context, object, body, MERGE_PATCH) };
};

/** Labels each object as a member of an ApplySet. */
export function membership(set: string, takeOver: boolean): Decorator {
  return (next) => async (object, context) => {
    const owner = label(context.live, PART_OF) ?? set;
    if (owner !== set && !takeOver)
      throw new Error(`It is a member of another set, ${owner}. Pass --take-over.`);
    return next(stamped(object, "labels", { [PART_OF]: set }), context);
  };
}
