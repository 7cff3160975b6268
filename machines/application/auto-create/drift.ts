import { mergePatch, sameJson, type Fields } from "watchkeeper";
import { fallbackOf, kindName, type GroupKind } from "../kinds.ts";
import { parseSelector } from "../selector.ts";
import type { Existing } from "./sources.ts";
import type { Wish } from "./wishes.ts";

export function selectorKeys({ selector }: Existing): string[] {
  return parseSelector(selector).requirements.map(({ key }) => key);
}

/** Spelling and order make no difference, so what kAppNav created stays as it is. */
function meaningOf(kinds: GroupKind[]): string[] {
  return [...new Set(kinds.map(fallbackOf).map(kindName))].sort();
}

/** The patch that puts back the selector, the kinds and our labels, and keeps all else. */
export function driftOf(existing: Existing, wish: Wish): Fields | undefined {
  const former = selectorKeys(existing);
  const kept = Object.entries(existing.labels).filter(([key]) => !former.includes(key));
  const { labels, selector, kinds } = existing;
  const sameKinds = sameJson(meaningOf(kinds), meaningOf(wish.kinds));
  return mergePatch(
    { metadata: { labels }, spec: { selector, componentKinds: kinds } },
    {
      metadata: { labels: { ...Object.fromEntries(kept), ...wish.labels } },
      spec: { selector: wish.selector, componentKinds: sameKinds ? kinds : wish.kinds },
    },
  );
}
