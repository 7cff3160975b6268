import { Unknown } from "watchkeeper";

/** Makes every read before waiting for any, so that their watches start side by side. */
export function together<T>(items: Iterable<T>, read: (item: T) => void): void {
  let loading: Unknown | undefined;
  for (const item of items) {
    try {
      read(item);
    } catch (error) {
      if (!(error instanceof Unknown)) throw error;
      loading ??= error;
    }
  }
  if (loading) throw loading;
}
