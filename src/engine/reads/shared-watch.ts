import { selectorsOf, type Client, type Selection } from "../../kube/client.ts";
import { describeKind } from "../../kube/discovery.ts";
import { Feed } from "../../kube/feed.ts";
import type { Log } from "../../log/log.ts";
import type { Cancel, Clock } from "../../time/clock.ts";
import { Unknown } from "../define/cluster.ts";

/** A watch that is down for less than this has not failed: servers restart and connections drop. */
const GRACE_MS = 5000;

/** A feed, and what its health means to readers. */
export class SharedWatch {
  readonly feed: Feed;
  readonly label: string;
  /** Set once the watch has been down for too long, or was refused from the start. */
  failure: Unknown | undefined;
  #cancelGrace: Cancel | undefined;

  constructor(
    private readonly services: { client: Client; clock: Clock; log: Log },
    selection: Selection,
    private readonly listener: { failed(): void; recovered(): void; kindMissing(): void },
  ) {
    const { resource, namespace, name, labels, metadataOnly } = selection;
    this.feed = new Feed(services.client, services.clock, selection, () => this.#check());
    this.label = [
      describeKind(resource),
      name,
      namespace && `in ${namespace}`,
      labels && `with ${selectorsOf(selection)?.labelSelector}`,
      metadataOnly && "(metadata)",
    ]
      .filter(Boolean)
      .join(" ");
  }

  stop(): void {
    this.#cancelGrace?.();
    this.feed.stop();
  }

  #check(): void {
    const { error, views } = this.feed;
    if (!error) return this.#recover();
    if (error.status === 404) this.listener.kindMissing();
    const refused = [401, 403].includes(error.status) && ![...views].some((view) => view.synced);
    if (refused) this.#fail();
    else this.#cancelGrace ??= this.services.clock.after(GRACE_MS, () => this.#fail());
  }

  #fail(): void {
    const { error, selection } = this.feed;
    if (this.failure || !error) return;
    this.failure = new Unknown(`Cannot watch ${this.label}: ${error.message}`, true);
    const cure =
      error.status === 403 ? `grant get, list and watch on ${selection.resource.plural}` : undefined;
    this.services.log.error("cannot watch", { watch: this.label, error: error.message, cure });
    this.listener.failed();
  }

  #recover(): void {
    const hadFailed = this.failure !== undefined;
    this.#cancelGrace?.();
    this.#cancelGrace = this.failure = undefined;
    if (hadFailed) this.services.log.info("watch recovered", { watch: this.label });
    this.listener.recovered();
  }
}
