import { describe, keyedController, keyOf } from "watchkeeper";
import type { Controller, KeySource, Notice, Settled } from "watchkeeper";
import type { Config } from "../config.ts";
import { FINALIZER, versionResources, type Resource } from "../resources.ts";
import { chart, type State } from "./machine.ts";
import { finalizerMailbox } from "./mailbox.ts";
import { memorySchema, observe, type Observation } from "./observe.ts";

const FAILURES: Partial<Record<State, string>> = {
  "pending.addingFinalizer": "Failed to add Iter8 finalizer",
  "finalizing.removingFinalizer": "Failed to delete Iter8 finalizer",
};

/** The only writer of the finalizer on one resource, however many routemaps use it. */
export function finalizer(config: Config): Controller {
  // Whatever already has the finalizer gets an actor too, which frees what Iter8 left behind.
  const from = [...config.types.values()].map(({ kind }): KeySource<Resource> => ({
    source: { ...versionResources, kind },
    keys: ({ self }) => (self.finalizers.includes(FINALIZER) ? [keyOf(self)] : []),
  }));
  return keyedController({
    name: finalizerMailbox.name,
    keyed: { from },
    chart,
    memory: { schema: memorySchema, initial: { held: false }, afterFailover: ({ held }) => ({ held }) },
    observe: (key, cluster, memory) => observe(key, cluster, memory, config),
    events,
  });
}

function events({ state, seen }: Settled<Observation, State>): Notice[] {
  const { key, target, failure, undrained, timedOut } = seen;
  const reason = FAILURES[state];
  const notices = (timedOut ? undrained : []).map((about): Notice => ({
    about,
    type: "Warning",
    reason: "DrainTimedOut",
    message: `${describe(key)} is released after 5 minutes, although a route may still name it.`,
  }));
  if (target && reason && failure) notices.push({ about: target, type: "Warning", reason, message: failure });
  return notices;
}
