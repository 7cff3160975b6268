import { fieldsAt, listAt, messageOf, stringAt, type Fields } from "../../json/narrow.ts";
import type { KindRef } from "../../kube/discovery.ts";
import { metaOf, type Meta } from "../../kube/objects.ts";
import { conditionsOf, withCondition } from "./conditions.ts";
import type { Settled } from "./controller.ts";
import { patchStatus, type Effect } from "./effects.ts";
import { source, type Source } from "./source.ts";

/** A zod schema, or anything else that parses or throws. */
interface Schema<T = unknown> {
  parse(value: unknown): T;
}

/** An object of a kind whose spec has a schema. */
export interface Managed<Spec extends Schema = Schema> extends Meta {
  /** With its defaults, or `undefined` if it is invalid. */
  spec: ReturnType<Spec["parse"]> | undefined;
  /** Why the spec is invalid. Empty if it is valid. */
  problem: string;
  status: Fields;
}

/** A source whose spec is typed by a schema. An invalid spec is a value like any other, so it can still be finalized. */
export function managed<Spec extends Schema>(kind: KindRef, spec: Spec): Source<Managed<Spec>>;
export function managed(kind: KindRef, spec: Schema): Source<Managed> {
  return source({
    kind,
    select(object) {
      const known = { status: fieldsAt(object, "status") ?? {}, ...metaOf(object) };
      try {
        return { spec: spec.parse(object.spec ?? {}), problem: "", ...known };
      } catch (error) {
        return { spec: undefined, problem: faultsOf(error, "spec"), ...known };
      }
    },
  });
}

/** A schema's complaints as one line, each after the path of its field. */
export function faultsOf(error: unknown, ...path: string[]): string {
  const issues = listAt(error, "issues");
  return (issues.length > 0 ? issues : [{ message: messageOf(error) }])
    .map((issue) => `${[...path, ...listAt(issue, "path")].join(".")}: ${stringAt(issue, "message")}`)
    .join("; ");
}

/**
 * A controller's `status`: `observedGeneration`, a `Ready` condition that tells the state and its reason, and any
 * other `fields`. What else is in the status stays.
 */
export function readyCondition(
  { state, reason, seen: { self }, at, failures }: Settled<{ self: Managed }>,
  fields: Fields = {},
): Effect | undefined {
  const status = state.startsWith("ready") ? "True" : "False";
  const failure = failures.find(({ name }) => name !== "status");
  const ready = {
    type: "Ready",
    status,
    reason: state.replace(/.*\./, "").replace(/^./, (first) => first.toUpperCase()),
    message: failure ? `${reason} ${failure.name} failed: ${failure.message}` : reason,
    observedGeneration: self.generation,
  };
  return patchStatus(self, self.status, {
    ...self.status,
    ...fields,
    observedGeneration: self.generation,
    conditions: withCondition(conditionsOf(self.status), ready, at),
  });
}
