export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Plain values only: an `Error` would be logged as `{}`. */
export type LogFields = Record<string, string | number | boolean | undefined> & {
  message?: never;
  level?: never;
};

/** Messages are constants, and values go in fields. */
export type Log = Record<LogLevel, (message: string, fields?: LogFields) => void>;

const ignore = (): void => {};
export const silentLog: Log = { error: ignore, warn: ignore, info: ignore, debug: ignore };

/** Makes text from the cluster safe for a terminal: control characters become visible escapes. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
