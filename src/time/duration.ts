const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 36e5,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/g;
const DURATION = new RegExp(`^\\+?(?:${TERM.source})+$`);

/** A Go duration such as `1h30m`, in milliseconds, or `undefined` if the text is none or is negative. */
export function parseDuration(text: string): number | undefined {
  if (text !== "0" && !DURATION.test(text)) return undefined;
  return [...text.matchAll(TERM)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
    0,
  );
}
