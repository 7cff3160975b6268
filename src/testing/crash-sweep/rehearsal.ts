import { randomBytes } from "node:crypto";
import type { ControlPlane } from "../control-plane.ts";
import { differences } from "./compare.ts";
import { Run } from "./run.ts";
import type { Story, Trouble } from "./story.ts";

export interface Rehearsal {
  steps: string[];
  writes: number;
  /** Plays the story again, in trouble. It stops at the first step whose result is not the rehearsal's within 60 s. */
  replay(trouble: Trouble): Promise<{ crashed: boolean; differences: string[] }>;
}

/** Plays a story without faults, and keeps the result of each step. */
export async function rehearse(plane: ControlPlane, story: Story): Promise<Rehearsal> {
  const results = new Map<string, string[]>();
  const first = await play(plane, story, {}, async (run) => {
    for (const step of run.steps) {
      await run.take(step);
      results.set(step, await run.atRest());
    }
    return { steps: run.steps, writes: run.process.writes, births: run.births };
  });

  async function compare(run: Run, trouble: Trouble): Promise<string[]> {
    let expected: string[] = [];
    for (const [step, result] of results) {
      await run.take(step);
      expected = result;
      const found = await run.reach(expected);
      if (found.length > 0) return [`after "${step}"`, ...found];
    }
    const atEnd = differences(expected, await run.atRest());
    // Behind a proxy, a write may land with no reply to say what it did: fewer are counted, but never more.
    const births = differences(first.births, run.births).filter(
      (line) => !trouble.kubeconfig || line[0] === "+",
    );
    return [...atEnd, ...births];
  }
  return {
    steps: first.steps,
    writes: first.writes,
    replay: (trouble) =>
      play(plane, story, trouble, async (run) => ({
        differences: await compare(run, trouble),
        crashed: run.process.crashed,
      })),
  };
}

async function play<T>(
  plane: ControlPlane,
  story: Story,
  trouble: Trouble,
  script: (run: Run) => Promise<T>,
): Promise<T> {
  const namespace = await plane.api.createNamespace(`story-${randomBytes(4).toString("hex")}`);
  const run = new Run(plane, story, namespace, trouble);
  try {
    run.process.start();
    return await script(run);
  } finally {
    await run.end();
  }
}
