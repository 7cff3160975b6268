import {
  mergePatch,
  patch,
  patchStatus,
  withCondition,
  type Condition,
  type Effects,
  type Settled,
} from "watchkeeper";
import { VALUE } from "./annotations.ts";
import { inOrder, type Component } from "./components.ts";
import { having, type State } from "./machine.ts";
import type { Findings, Observation } from "./observe.ts";
import { OWNED_KINDS } from "./owned-kinds.ts";
import { someOf } from "./text.ts";

const MOST_COMPONENTS = 500;
const OUR_TYPES = ["Ready", "Error", "Notice"];

type Verdict = Omit<Condition, "lastTransitionTime">;

export function status(settled: Settled<Observation, State>): Effects {
  const { self, findings, reported } = settled.seen;
  if (!findings || !reported) return undefined;
  const wanted = {
    observedGeneration: self.generation,
    componentsReady: `${having(settled.seen, "Ready").length}/${findings.components.length}`,
    components: listed(findings.components),
    conditions: conditions(reported.status.conditions, verdicts(settled, findings), settled.at),
  };
  const annotations = {
    ...(reported.word !== findings.word && { [VALUE]: findings.word }),
    ...(findings.ownedKinds !== undefined && { [OWNED_KINDS]: findings.ownedKinds }),
  };
  const metadata = Object.keys(annotations).length > 0 ? { annotations } : undefined;
  if (!reported.subresource) {
    // Here a status write raises the generation, so it reports the one that it will produce.
    const changes = mergePatch(reported.status, wanted);
    const status = changes && { status: { ...changes, observedGeneration: self.generation + 1 } };
    return (metadata ?? status) && patch(self, { ...status, metadata });
  }
  const writes = [metadata && patch(self, { metadata }), patchStatus(self, reported.status, wanted)];
  // Sent together, one would conflict with the other. But one that is failing must not hold up the other.
  return settled.failures.length > 0 ? writes : writes.find(Boolean);
}

/** Whoever can write an Application may not be allowed to see other namespaces, so foreign members get no entry. */
function listed(components: Component[]): object[] | undefined {
  const entries = components
    .filter(({ foreign }) => !foreign)
    .sort((a, b) => Number(a.status === "Ready") - Number(b.status === "Ready"))
    .slice(0, MOST_COMPONENTS)
    .sort(inOrder)
    .map(({ key: { group, kind, name }, status }) => ({ group: group || undefined, kind, name, status }));
  return entries.length > 0 ? entries : undefined;
}

/** A state's reason may name a foreign member or quote the server, so these messages are written apart from it. */
function verdicts({ state, reason, seen }: Settled<Observation, State>, findings: Findings): Verdict[] {
  const { components, unreadable, notice } = findings;
  const count = (status: Component["status"]): string =>
    `${having(seen, status).length} of ${components.length} components`;
  const errors: Partial<Record<State, string>> = {
    "pending.invalidSelector": reason,
    "pending.kindUnreadable": `Cannot watch ${someOf(unreadable.map(({ kind }) => kind))}. The daemon's log says why.`,
  };
  const error = errors[state];
  const readiness: Partial<Record<State, Omit<Verdict, "type">>> = {
    "ready.componentsReady": {
      status: "True",
      reason: "ComponentsReady",
      message: "All components are ready.",
    },
    "pending.componentsNotReady": {
      status: "False",
      reason: "ComponentsNotReady",
      message: `${count("InProgress")} not ready.`,
    },
    "pending.noComponents": { status: "Unknown", reason: "NoComponents", message: "Nothing matches." },
  };
  const unknown = {
    status: "Unknown",
    reason: "ComponentsReadyUnknown",
    message: error ?? `${count("Unknown")} of unknown health.`,
  };
  return [
    { type: "Ready", ...(readiness[state] ?? unknown) },
    {
      type: "Error",
      status: error ? "True" : "False",
      reason: error ? "ErrorSeen" : "NoError",
      message: error,
    },
    ...(notice ? [{ type: "Notice", status: "True", ...notice }] : []),
  ];
}

/** Conditions keep their places, and other writers keep theirs. */
function conditions(observed: Condition[], verdicts: Verdict[], at: number): Condition[] {
  const isKept = ({ type }: Condition): boolean =>
    !OUR_TYPES.includes(type) || verdicts.some((verdict) => verdict.type === type);
  return verdicts.reduce(
    (list, verdict) => withCondition(list, verdict, at, "lastUpdateTime"),
    observed.filter(isKept),
  );
}
