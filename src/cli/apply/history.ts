import type { Actor, Step } from "../../../machines/apply/index.ts";
import { keyOf, keyText } from "../../kube/objects.ts";
import { createLog } from "../../log/winston.ts";
import { Store } from "../../store/store.ts";

const EFFECT_TYPES: Record<string, string> = { POST: "create", PATCH: "patch", DELETE: "delete" };

/** Keeps a run's steps as the daemon keeps its own. One object has one history over all runs. */
export function openHistory(
  path: string,
  machine: string,
): { record(actor: Actor, step: Step): void; close(): void } {
  const store = new Store(path, { log: createLog("warn", process.stderr) });
  return {
    record({ ref, source }, { at, from, to, reason, uid, blocker, requests }) {
      const object = keyOf(ref);
      const key = keyText(object);
      const before = store.find(machine, key);
      const name = from.replace(/.*\./, "");
      const effects = requests.map(({ method, status, ms }) => ({
        name,
        type: EFFECT_TYPES[method] ?? method,
        status,
        ms,
      }));
      const triggers = from === "pending.syncing" ? [{ cause: source ?? "a run" }] : [];
      store.save(
        {
          machine,
          key,
          object,
          uid: uid ?? before?.uid ?? "",
          state: to,
          since: before && from === to ? before.since : at,
          reason,
          blocker,
          retired: to.startsWith("deleted.") ? at : undefined,
        },
        { at, from, to, reason, triggers, effects },
      );
    },
    close: () => store.close(),
  };
}
