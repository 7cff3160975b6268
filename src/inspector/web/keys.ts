import { useLayoutEffect } from "react";

/** Single-key shortcuts, except while the user types or holds a modifier. */
export function useKeys(actions: Partial<Record<string, () => void>>): void {
  // A plain effect may run after the paint, and until then a key would act on what was shown before.
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
      const action = actions[event.key];
      if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  });
}
