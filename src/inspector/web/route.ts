// All of a view is in its address, so that any view can be shared.
import { useSyncExternalStore } from "react";
import type { ActorId, Query } from "../answers.ts";
import { queryString } from "../wording.ts";

export type Params = Partial<Record<string, string>>;

export function fleetHref(filters: Query = {}): string {
  return `#/${queryString(filters)}`;
}

export function actorHref({ machine, key }: ActorId, step?: number): string {
  return `#/actor${queryString({ machine, key, step })}`;
}

/** Changes the view without adding to the browser's history. */
export function refine(href: string): void {
  history.replaceState(null, "", href);
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): { page: string; params: Params } {
  const [page = "", ...query] = useSyncExternalStore(onHashChange, () => location.hash).split("?");
  return { page: page.slice("#/".length), params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

function onHashChange(listener: () => void): () => void {
  window.addEventListener("hashchange", listener);
  return () => window.removeEventListener("hashchange", listener);
}
