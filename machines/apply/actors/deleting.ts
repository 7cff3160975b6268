import type { ApiResource, KubeObject } from "watchkeeper";
import type { AnyObject } from "../kinds.ts";
import type { Work } from "../machine.ts";
import type { Run } from "../run.ts";
import type { Client } from "watchkeeper/kube";
import { sendDelete } from "../write/send.ts";
import { finalizersOf, ObjectActor } from "./actor.ts";

/** An object to be deleted. */
export interface Doomed {
  object: AnyObject;
  resource: ApiResource;
  source?: string;
  /** The very object, whose uid guards the delete. */
  find(client: Client): Promise<KubeObject | undefined>;
  /** Why it stays after all. */
  retained?: string;
}

/** An object on its way to `deleted`. */
export class Deleting extends ObjectActor {
  constructor(
    run: Run,
    readonly doomed: Doomed,
    goal: "prune" | "delete",
  ) {
    super(run, doomed.object, doomed.resource, { goal, retained: doomed.retained }, doomed.source);
  }

  get gone(): boolean {
    return this.state.startsWith("deleted.");
  }

  protected override work(): Work {
    return {
      delete: () => this.attempt(() => this.#delete()),
      awaitDeletion: this.run.wait ? () => this.awaitDeletion() : undefined,
    };
  }

  async #delete(): Promise<void> {
    const { client, resource, run, facts } = this;
    // `live` keeps the version from before the delete: a watch from the reply's might miss the end.
    const live = (this.live ??= await this.doomed.find(client));
    if (!live) return void (facts.removal = "needless");
    if (run.signal.aborted) return;
    this.masker.learn(live);
    const lingering = live.metadata.deletionTimestamp
      ? live
      : await sendDelete({ client, resource, dryRun: run.dryRun }, live);
    await this.showDiff(live, undefined);
    facts.removal = "sent";
    facts.finalizers = lingering && !run.dryRun ? finalizersOf(lingering) : undefined;
  }
}
