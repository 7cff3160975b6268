import type { KindRef } from "../../kube/discovery.ts";
import type { KubeObject } from "../../kube/objects.ts";

/** What a controller keeps of the objects that it reads. */
export interface Selector<T> {
  /** Runs when an object arrives. Only its result, plain JSON, is cached, and readers wake only when that changes. */
  select(object: KubeObject): T;
  /** Keys under which `cluster.list` finds the object without a scan. */
  index?(object: KubeObject, value: T): string[];
  /** Watches this namespace alone. */
  namespace?: string;
  /** Watches objects of this name alone. */
  name?: string;
  /** Watches objects that have these labels. Others read as absent. */
  labels?: Record<string, string>;
  /** The server sends only metadata. */
  metadataOnly?: boolean;
}

/** A selector that serves any kind: `{ ...anyKind, kind }` is a source. */
export interface OpenSource<T> extends Selector<T> {
  /** Not a number: a user's modules may load a second copy of this package, which would count from one again. */
  readonly id: symbol;
}

export interface Source<T> extends OpenSource<T> {
  kind: KindRef;
}

let defined = 0;

/**
 * Declares what to read. Call it once, outside `observe`. A copy with another `kind`, `namespace` or `name`
 * may be made anywhere.
 */
export function source<T>(selector: Selector<T> & { kind: KindRef }): Source<T>;
export function source<T>(selector: Selector<T>): OpenSource<T>;
export function source<T>(selector: Selector<T>): OpenSource<T> {
  // Copies are made in every pass, and on Node 20 one that adds a field is ten times as slow as one that replaces it.
  const replaceable = { kind: undefined, namespace: undefined, name: undefined, metadataOnly: undefined };
  return Object.assign(replaceable, selector, { id: Symbol(++defined) });
}

export function sourcesDefined(): number {
  return defined;
}
