const MOST_NAMED = 5;

/** Splits a comma-separated list as people type it: with whitespace, brackets and quotes around the items. */
export function splitList(text = ""): string[] {
  const items = text.split(",").map((item) => /[^\s[\]"'](.*[^\s[\]"'])?/s.exec(item)?.[0] ?? "");
  return [...new Set(items.filter(Boolean))];
}

/** Names the first few, so that a message stays short. */
export function someOf(items: string[]): string {
  const rest = items.length - MOST_NAMED;
  return `${items.slice(0, MOST_NAMED).join(", ")}${rest > 0 ? ` and ${rest} more` : ""}`;
}
