import { patch, type Effect, type Notice, type Picture, type Settled } from "watchkeeper";
import type { State } from "./machine.ts";
import type { Observation } from "./observe.ts";
import { annotationOf } from "./records.ts";
import { OUTPUTS_ANNOTATION, STATUS_ANNOTATION } from "./spec.ts";

const PASSING: State[] = ["pending.protectingVersions", "pending.applying"];
const LONGEST_MESSAGE = 2000;

/** A ConfigMap has no status, and its data belongs to Helm. */
export function status({ state, reason, seen }: Settled<Observation, State>): Effect | undefined {
  const { self, reported, versions, plan } = seen;
  if (!self || PASSING.includes(state)) return undefined;
  const [phase, substate] = state.split(".");
  const report = JSON.stringify({
    state: phase,
    reason: substate,
    message: reason.slice(0, LONGEST_MESSAGE),
    weights: versions.map(({ weight }) => weight),
    versions: versions.map(({ available, reason }) => ({ available, reason })),
  });
  const outputs = plan ? annotationOf(plan.records) : reported?.outputs;
  if (report === reported?.status && outputs === reported.outputs) return undefined;
  const annotations = { [STATUS_ANNOTATION]: report, [OUTPUTS_ANNOTATION]: outputs ?? null };
  return patch(self, { metadata: { annotations } });
}

/** Each follows from the observation, not the state, so a passing write does not repeat it. */
export function events({ state, reason, seen }: Settled<Observation, State>): Notice[] {
  const { self: about, invalid, versions, ignoredWeights = [], plan } = seen;
  if (!about) return [];
  const warning = (name: string, message: string): Notice => ({
    about,
    type: "Warning",
    reason: name.charAt(0).toUpperCase() + name.slice(1),
    message,
  });
  const noneAvailable = versions.length > 0 && versions.every(({ available }) => !available);
  return [
    ...(state === "pending.syncing" ? [warning("syncing", reason)] : []),
    ...(invalid ? [warning("invalidSpec", invalid)] : []),
    ...(noneAvailable
      ? [warning("noVersionAvailable", "No version is available, so traffic goes to version 0.")]
      : []),
    ...ignoredWeights.map((message) => warning("weightIgnored", message)),
    ...(plan?.faults.map((fault) => warning(fault.state, fault.message)) ?? []),
    ...(plan?.notices ?? []),
  ];
}

export function picture({ versions }: Observation): Picture[] {
  const parts = versions.map(({ available, reason, blocker, weight }, i) => ({
    label: `version ${i}`,
    value: weight,
    note: reason,
    tone: available ? ("good" as const) : ("bad" as const),
    object: blocker,
  }));
  return parts.length > 0 ? [{ type: "split", title: "Traffic", parts }] : [];
}
