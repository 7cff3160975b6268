import type { AnyMachineSnapshot } from "xstate";
import type { ObjectKey } from "../../kube/objects.ts";
import type { Chart } from "../define/chart.ts";
import type { Controller } from "../define/controller.ts";
import { named, type Failure } from "../define/effects.ts";
import type { Wanted } from "./outbox.ts";

const LONGEST_REASON = 2000;

/** What a pass leaves an actor to say and to send. Without `wanted`, the pass did not settle. */
export interface Verdict {
  reason: string;
  blocker?: ObjectKey;
  wanted?: Wanted;
}

/** The reason, the effects, the status and the Events are all functions of the settled state. */
export function project(
  controller: Controller,
  { seen, at, snapshot }: { seen: unknown; at: number; snapshot: AnyMachineSnapshot },
  failures: readonly Failure[],
  since: number,
): Verdict {
  const { chart } = controller;
  const state = chart.stateOf(snapshot);
  const declared = chart.declared(state);
  const settled = { state, reason: reasonOf(chart, state, seen), seen, at, failures };
  return {
    reason: settled.reason,
    blocker: declared?.blocker?.(seen),
    wanted: {
      effects: chart.effectsOf(snapshot, seen),
      status: named("status", controller.status?.(settled)),
      statusFrom: since + (declared?.holdStatusMs ?? 0),
      notices: controller.events?.(settled) ?? [],
    },
  };
}

/** Without a declared reason, `pending.addingFinalizer` reads "Adding finalizer." */
export function reasonOf(chart: Chart, state: string, seen: unknown): string {
  const words = state.replace(/.*\./, "").replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return chart.declared(state)?.reason?.(seen) ?? `${words.charAt(0).toUpperCase()}${words.slice(1)}.`;
}

/** Adds why a write is held up, unless the chart's own reason already quotes the server. */
export function withObstacle(reason: string, obstacle: string | undefined): string {
  const quoted = obstacle === undefined || reason.includes(obstacle.slice(obstacle.indexOf(": ") + 2));
  return (quoted ? reason : `${reason.replace(/\.$/, "")}; ${obstacle}`).slice(0, LONGEST_REASON);
}
