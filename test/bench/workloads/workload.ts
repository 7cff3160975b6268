import { setTimeout as sleep } from "node:timers/promises";
import type { Rig } from "../support/rig.ts";
import { median, range, secondsOf, until } from "../support/timing.ts";

const SINGLE_CHANGES = 30;

/** Objects that are in the cluster already, and wait for a controller. */
export interface Workload {
  converged(): boolean;
  /** Makes one change, and resolves when the controller has served it. */
  change(i: number): Promise<void>;
  /** Changes everything at once, and resolves when the controller has served it all. */
  storm(): Promise<void>;
  /** What the storm left in a wrong state. */
  leftWrong(): number;
}

/** From the launch of a controller until the workload has converged. */
export function backlog(rig: Rig, workload: Pick<Workload, "converged">, controller: string[]) {
  return rig.phase(() => {
    rig.start(controller);
    return until(() => (rig.checkAlive(), workload.converged()), 10);
  });
}

export async function singles(rig: Rig, workload: Workload) {
  const times: number[] = [];
  const { peakMiB } = await rig.phase(async () => {
    for (const i of range(SINGLE_CHANGES)) {
      times.push(1000 * (await secondsOf(() => workload.change(i))));
      await sleep(100);
    }
  });
  return { medianMs: median(times), worstMs: Math.max(...times), peakMiB };
}

export async function storm(rig: Rig, workload: Workload) {
  return { ...(await rig.phase(() => workload.storm())), leftWrong: workload.leftWrong() };
}

/** Spreads objects over namespaces. One namespace is `default`, the only one that the floors know. */
export async function createNamespaces({ plane }: Rig, count: number): Promise<(i: number) => string> {
  const names = count === 1 ? ["default"] : range(count).map((i) => `team-${i}`);
  if (count > 1) for (const name of names) await plane.api.createNamespace(name);
  return (i) => names[i % count]!;
}

/** Annotations of about this many bytes, as `kubectl apply` and other tools leave them. */
export const ballast = (bytes: number) =>
  bytes > 0 ? { "example.com/notes": "x".repeat(bytes) } : undefined;
