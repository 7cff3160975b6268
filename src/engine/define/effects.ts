import { mergePatch } from "../../json/compare.ts";
import type { Fields } from "../../json/narrow.ts";
import type { KindRef } from "../../kube/discovery.ts";
import { refOf, type KubeObject, type Manifest, type Meta, type Ref } from "../../kube/objects.ts";

/**
 * One request, as plain data. The engine adds the preconditions, from the version of the target that the actor
 * observed, so a write never rests on a stale read.
 */
export type Effect = {
  /** Comes back with the outcome, and tells two otherwise equal effects apart. */ note?: unknown;
} & (
  | { type: "patch"; target: Ref; body: Fields; subresource?: "status"; manager?: string }
  | { type: "apply"; target: Ref; body: Manifest; manager?: string }
  | { type: "create"; target: Ref; body: Manifest }
  | { type: "delete"; target: Ref; propagation: "Background" | "Foreground" | "Orphan" }
  | { type: "read"; target: Ref }
  | { type: "list"; target?: undefined; kind: KindRef; namespace?: string; metadataOnly?: boolean }
  | { type: "get"; target?: undefined; path: string }
  | {
      type: "external";
      target?: undefined;
      id: string;
      input: unknown;
      run(signal: AbortSignal): Promise<unknown>;
    }
);

/** What a state invokes. The effects of a list are independent: each is sent, and retried, by itself. */
export type Effects = Effect | undefined | readonly (Effect | undefined)[];

export interface NamedEffect {
  name: string;
  effect: Effect;
}

/** An effect that has failed and has not succeeded since. */
export interface Failure {
  /** As the chart names the effect, or `status`. */
  name: string;
  target?: Ref;
  /** 0 if there was no reply. */
  status: number;
  message: string;
  /** The server understood and said no, so the same request will probably fail again. */
  refused: boolean;
  since: number;
  retryAt: number;
}

export type Result = { status: number } & (
  | {
      result: "done";
      /** The server's reply: the whole object, so select from it. */
      object?: KubeObject;
      /** The reply to a `list` (its objects), a `get` or an external effect. */
      value?: unknown;
      /** False if the target kept the version that was observed. */
      changed: boolean;
    }
  /** The server says that the target does not exist. */
  | { result: "gone" }
  /** The target had changed, and has been read again. */
  | { result: "conflict"; message: string; object?: KubeObject }
  | {
      result: "failed";
      message: string;
      refused: boolean;
      retryAfterMs: number;
      /** The target's namespace is being deleted, or does not exist. */
      namespaceClosed: boolean;
    }
);

/** How an effect ended. */
export type Outcome = NamedEffect & Result;

function targetOf({ apiVersion, kind, namespace, name }: Ref): Ref {
  return { apiVersion, kind, namespace, name };
}

/** A JSON merge patch. It never creates the object. */
export function patch(
  target: Ref,
  body: Fields,
  options?: { subresource?: "status"; manager?: string },
): Effect {
  return { type: "patch", target: targetOf(target), body, ...options };
}

/** Patches what differs between the observed and the wanted status, if anything does. */
export function patchStatus(target: Ref, observed: object | undefined, wanted: object): Effect | undefined {
  const status = mergePatch(observed, wanted);
  return status && patch(target, { status }, { subresource: "status" });
}

/** Server-side apply, which takes over the fields that it names. */
export function apply(body: Manifest, options?: { manager?: string }): Effect {
  return { type: "apply", target: refOf(body), body, ...options };
}

export function create(body: Manifest): Effect {
  return { type: "create", target: refOf(body), body };
}

/** Deletes an object. */
export function remove(
  target: Ref,
  propagation: "Background" | "Foreground" | "Orphan" = "Background",
): Effect {
  return { type: "delete", target: targetOf(target), propagation };
}

export function addFinalizer(object: Ref & Pick<Meta, "finalizers">, name: string): Effect {
  return patch(object, { metadata: { finalizers: [...new Set([...object.finalizers, name])] } });
}

export function removeFinalizer(object: Ref & Pick<Meta, "finalizers">, ...names: string[]): Effect {
  const finalizers = object.finalizers.filter((name) => !names.includes(name));
  return patch(object, { metadata: { finalizers: finalizers.length > 0 ? finalizers : null } });
}

/** Reads an object from the server, for a decision that a cache must not make. */
export function read(target: Ref): Effect {
  return { type: "read", target: targetOf(target) };
}

/** Lists a kind from the server, for a decision that a cache must not make. */
export function list(kind: KindRef, options?: { namespace?: string; metadataOnly?: boolean }): Effect {
  return { type: "list", kind, ...options };
}

/** Reads a path of the API server that is not an object, such as `/version`. */
export function get(path: string): Effect {
  return { type: "get", path };
}

/** Declares an effect outside the cluster. `perform` may run twice for one input, so it must be idempotent. */
export function external<Input>(
  id: string,
  perform: (input: Input, signal: AbortSignal) => Promise<unknown>,
): (input: Input) => Effect {
  return (input) => ({ type: "external", id, input, run: (signal) => perform(input, signal) });
}

export function named(name: string, effects: Effects): NamedEffect[] {
  return [effects].flat().flatMap((effect) => (effect ? [{ name, effect }] : []));
}

export function isRead({ type }: Effect): boolean {
  return type === "read" || type === "list" || type === "get";
}
