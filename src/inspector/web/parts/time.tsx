import { useEffect, useState, type ReactNode } from "react";
import { duration } from "../../wording.ts";

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** How long ago, as in `3m 20s`. */
export function Age({ since }: { since: string }): ReactNode {
  return (
    <time dateTime={since} title={since}>
      {duration(useNow() - Date.parse(since))}
    </time>
  );
}

/** The local time, with the date unless that is today. */
export function Clock({ at }: { at: string }): ReactNode {
  const time = new Date(at);
  const today = time.toDateString() === new Date().toDateString();
  const day = today ? {} : ({ month: "short", day: "numeric" } as const);
  const format = { ...day, hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
  return (
    <time dateTime={at} title={at}>
      {time.toLocaleString(undefined, format)}
    </time>
  );
}
