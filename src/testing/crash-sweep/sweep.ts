import type { ControlPlane } from "../control-plane.ts";
import { rehearse } from "./rehearsal.ts";
import type { Crash, Story } from "./story.ts";

export interface SweepOptions {
  /** Plays only one case in n, for a quick run. */
  every?: number;
  /** Cases played at once. By default, 6. */
  concurrency?: number;
}

export interface SweepResult {
  /** Of the run without faults, Events aside. */
  writes: number;
  /** The cases in which the process was killed. One that happens to need fewer writes may end before its crash. */
  crashes: number;
  /** In the order of the story. */
  failures: { crash: Crash; differences: string[] }[];
}

/**
 * Plays a story once without faults, and then again for each crash: before and after every write, and for the whole
 * of every step; each with the state file kept, and lost. A case fails if the objects after any step, or the creates
 * and deletes of any object, differ from the first run's.
 */
export async function sweepCrashes(
  plane: ControlPlane,
  story: Story,
  { every = 1, concurrency = 6 }: SweepOptions = {},
): Promise<SweepResult> {
  const { writes, steps, replay } = await rehearse(plane, story);
  const moments = [
    ...Array.from({ length: writes }, (_, i) => [{ before: i + 1 }, { after: i + 1 }]).flat(),
    ...(story.machine ? steps : []).map((step) => ({ during: step })),
  ];
  const stateFiles: Crash["stateFile"][] = story.machine ? ["kept", "lost"] : ["lost"];
  const cases = moments
    .flatMap((moment) => stateFiles.map((stateFile): Crash => ({ ...moment, stateFile })))
    // Cases repeat in fours, so a fixed stride would play only one side of a write, or never keep the file.
    .filter((_, i) => i % every === Math.floor(i / every) % every)
    .entries();
  const played: { crash: Crash; crashed: boolean; differences: string[] }[] = [];
  async function work(): Promise<void> {
    for (const [i, crash] of cases) played[i] = { crash, ...(await replay({ crash })) };
  }
  await Promise.all(Array.from({ length: story.clusterWide ? 1 : concurrency }, work));
  return {
    writes,
    crashes: played.filter(({ crashed }) => crashed).length,
    failures: played.flatMap(({ crash, differences }) =>
      differences.length > 0 ? { crash, differences } : [],
    ),
  };
}
