import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Machine } from "../engine/define/machine.ts";
import type { Fields } from "../json/narrow.ts";
import type { Client } from "../kube/client.ts";
import type { KindRef } from "../kube/discovery.ts";
import type { KubeObject } from "../kube/objects.ts";
import type { TestApi } from "./api.ts";
import type { ControlPlane } from "./control-plane.ts";
import { differences, linesOf, withoutRun } from "./crash-sweep-compare.ts";
import { StoryProcess, type Crash } from "./crash-sweep-process.ts";
import { eventually } from "./eventually.ts";

const QUIET_MS = 1500;
const PATIENCE_MS = 60_000;

/** A program that ends, such as `apply`. The signal aborts when it has crashed. */
export type Command = (client: Client, signal: AbortSignal) => Promise<unknown>;

export interface Stage {
  api: TestApi;
  /** New for each run. It is also the daemon's own. */
  namespace: string;
  /** Runs a command, and runs it again if it crashes. */
  run(command: Command): Promise<void>;
}

/** What a user does, step by step, and what is to be compared after each step. */
export interface Story {
  /** Left out if the steps only run commands. */
  machine?: Machine;
  /** Sections of the configuration file. */
  sections?: Fields;
  kinds: KindRef[];
  /** By name, in order. A step must not wait for the machine, which may be down. */
  steps(stage: Stage): Record<string, () => unknown>;
  /** Text that rightly differs between runs, such as a hash of a uid. It is matched in each object's JSON. */
  varying?: RegExp;
  /** The machine manages all namespaces. Runs take turns, and each ends by deleting every object that it compared. */
  clusterWide?: boolean;
  /** How long without a request means that the machine has finished. By default, 1.5 s. */
  quietMs?: number;
}

export interface Trouble {
  crash?: Crash;
  /** Of a fault proxy. */
  kubeconfig?: string;
  /** Surrounds each step. */
  around?(step: () => Promise<void>, name: string): Promise<void>;
}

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
      const found = await run.reach((expected = result));
      if (found.length > 0) return [`after "${step}"`, ...found];
    }
    // Behind a proxy, a write may land with no reply to say what it did: fewer are counted, but never more.
    const atEnd = differences(expected, await run.atRest());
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

/** One playing of a story, in its own namespace. */
class Run {
  readonly process: StoryProcess;
  readonly #steps: ReturnType<Story["steps"]>;

  constructor(
    private readonly plane: ControlPlane,
    private readonly story: Story,
    private readonly namespace: string,
    private readonly trouble: Trouble,
  ) {
    this.process = new StoryProcess(plane, story, namespace, trouble);
    this.#steps = story.steps({ api: plane.api, namespace, run: (command) => this.process.run(command) });
  }

  get steps(): string[] {
    return Object.keys(this.#steps);
  }

  get births(): string[] {
    return this.process.births.map((line) => withoutRun(line, this.namespace, this.story.varying));
  }

  async take(name: string): Promise<void> {
    const step = async (): Promise<void> => {
      await this.#steps[name]?.();
    };
    if (this.trouble.crash?.during === name) return this.process.crash(step);
    await (this.trouble.around?.(step, name) ?? step());
  }

  /** Waits for the process to be idle with this result, and gives what still differs. */
  async reach(expected: string[]): Promise<string[]> {
    let found = ["the process is never idle"];
    const reached = async (): Promise<boolean> =>
      this.process.idle && (found = differences(expected, await this.#lines())).length === 0;
    await eventually(reached, PATIENCE_MS).catch(() => {});
    return found;
  }

  /** The objects, once nothing has happened for a while. Reading them first shows that the server is not just slow. */
  async atRest(): Promise<string[]> {
    const quietMs = this.story.machine ? (this.story.quietMs ?? QUIET_MS) : 0;
    const asked = Date.now();
    return eventually(async () => {
      const since = Math.max(asked, this.process.activeAt);
      await this.#lines();
      await sleep(Math.max(since + quietMs - Date.now(), quietMs / 5));
      const lines = await this.#lines();
      if (this.process.idle && this.process.activeAt <= since) return lines;
      throw new Error("The machine does not come to rest.");
    }, PATIENCE_MS);
  }

  async end(): Promise<void> {
    await this.process.stop();
    if (this.story.clusterWide)
      for (const object of await this.#objects()) await this.plane.api.delete(object);
  }

  async #objects(): Promise<KubeObject[]> {
    const lists = this.story.kinds.map((kind) => this.plane.api.list(kind, this.namespace));
    return (await Promise.all(lists)).flat();
  }

  async #lines(): Promise<string[]> {
    return linesOf(await this.#objects(), this.namespace, this.story.varying);
  }
}
