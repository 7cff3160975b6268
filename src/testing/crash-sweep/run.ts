import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../kube/objects.ts";
import type { ControlPlane } from "../control-plane.ts";
import { eventually } from "../eventually.ts";
import { differences, linesOf, withoutRun } from "./compare.ts";
import { StoryProcess } from "./process.ts";
import type { Story, Trouble } from "./story.ts";

const QUIET_MS = 1500;
const PATIENCE_MS = 60_000;

/** One playing of a story, in its own namespace. */
export class Run {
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
