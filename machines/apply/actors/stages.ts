import type { ObjectActor } from "./actor.ts";
import type { Run } from "../run.ts";

/**
 * Gives each stage its turn once the one before has settled, and says whether all went well. A stage that falls
 * short still finishes, and the later ones are left alone.
 */
export async function playStages<A extends ObjectActor>(
  run: Run,
  stages: A[][],
  play: (actor: A) => Promise<void> = (actor) => actor.settle({ blockedBy: undefined }),
): Promise<boolean> {
  const waiting = { blockedBy: { text: "an earlier stage" } };
  await Promise.all(stages.slice(1).flatMap((stage) => stage.map((actor) => actor.settle(waiting))));
  for (const [i, stage] of stages.entries()) {
    await Promise.all(stage.map(play));
    if (stage.some((actor) => actor.fellShort)) {
      await withhold(stages.slice(i + 1).flat(), "an earlier stage did not succeed");
      return false;
    }
    run.report();
  }
  return true;
}

export async function withhold(actors: ObjectActor[], withheld: string): Promise<void> {
  await Promise.all(actors.map((actor) => actor.settle({ withheld })));
}
