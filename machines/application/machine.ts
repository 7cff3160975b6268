import { describe, statechart, type ObjectKey } from "watchkeeper";
import type { Component } from "./components.ts";
import { VALUES, type Grade } from "./grade.ts";
import type { Observation } from "./observe.ts";

/** The direct members that have a status, the worst first. */
export function having({ findings }: Observation, status: Grade["status"]): Component[] {
  return (findings?.components ?? [])
    .filter((component) => component.status === status)
    .sort((a, b) => VALUES.indexOf(a.value) - VALUES.indexOf(b.value));
}

/** A state that waits for the members that have a status. */
function awaiting(
  status: Grade["status"],
  words: string,
): { reason(seen: Observation): string; blocker(seen: Observation): ObjectKey | undefined } {
  return {
    reason(seen) {
      const members = having(seen, status);
      const example = members
        .slice(0, 1)
        .map(({ key, value, message }) => `${describe(key)}: ${message ?? value}`);
      return `${members.length} of ${seen.findings?.components.length} components ${words}. ${example.join()}`;
    },
    blocker: (seen) => having(seen, status)[0]?.key,
  };
}

/** An Application only reports. The `member` actors write to its members, on its request. */
export const chart = statechart<Observation>()
  .setup({
    guards: {
      deleting: ({ self }) => self.deleting,
      outOfScope: ({ findings }) => findings === undefined,
      selectorInvalid: ({ findings }) => findings?.invalidSelector !== undefined,
      kindUnreadable: ({ findings }) => Boolean(findings?.unreadable.length),
      noMembers: ({ findings }) => findings?.components.length === 0,
      memberInProgress: (seen) => having(seen, "InProgress").length > 0,
      memberUnknown: (seen) => having(seen, "Unknown").length > 0,
    },
    effects: {},
  })
  .createMachine({
    id: "application",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "deleting", target: "#finalizing" },
              { guard: "outOfScope", target: "ignored" },
              { guard: "selectorInvalid", target: "invalidSelector" },
              { guard: "kindUnreadable", target: "kindUnreadable" },
              { guard: "noMembers", target: "noComponents" },
              { guard: "memberInProgress", target: "componentsNotReady" },
              { guard: "memberUnknown", target: "componentsUnknown" },
              { target: "#ready" },
            ],
          },
          ignored: {
            reason: () => "Its namespace is not in app-namespaces of the ConfigMap kappnav-config.",
          },
          invalidSelector: { reason: ({ findings }) => `InvalidSelector: ${findings?.invalidSelector}` },
          kindUnreadable: {
            reason: ({ findings }) => findings?.unreadable.map(({ error }) => error).join("; ") ?? "",
          },
          noComponents: {
            reason: ({ findings }) => `Nothing matches. ${findings?.notice?.message ?? ""}`.trim(),
          },
          componentsNotReady: awaiting("InProgress", "not ready"),
          componentsUnknown: awaiting("Unknown", "of unknown health"),
        },
      },
      ready: {
        states: {
          componentsReady: {
            reason: ({ findings }) => `All components are ready (${findings?.components.length}).`,
          },
        },
      },
      finalizing: {
        states: {
          waitingForDependents: {
            reason: ({ self }) => `Held by the finalizers ${self.finalizers.join(", ")}.`,
          },
        },
      },
      deleted: {},
    },
  });

export type State = ReturnType<typeof chart.stateOf>;
