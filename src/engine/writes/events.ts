import { messageOf } from "../../json/narrow.ts";
import type { Client } from "../../kube/client.ts";
import { describe } from "../../kube/objects.ts";
import type { Log } from "../../log/log.ts";
import type { Clock } from "../../time/clock.ts";
import { timestamp } from "../define/conditions.ts";
import type { Notice } from "../define/controller.ts";
import type { Job, Scheduler } from "./scheduler.ts";

const MOST_WAITING = 10_000;
const LONGEST_MESSAGE_BYTES = 1024;
/** Each object may have a burst of Events, then one every five minutes, as with client-go. */
const BURST = 25;
const REFILL_MS = 300_000;

interface Waiting {
  notice: Notice;
  at: number;
  mayWrite(): boolean;
}

/** Records Events after every other write, with one attempt each. A failure blocks nothing. */
export class EventRecorder implements Job {
  readonly #waiting: Waiting[] = [];
  /** When each object's allowance will be full again, least recently used first. */
  readonly #fullAt = new Map<string, number>();

  constructor(private readonly services: { client: Client; clock: Clock; log: Log; scheduler: Scheduler }) {}

  record(notice: Notice, mayWrite: () => boolean): void {
    const at = this.services.clock.now();
    if (!this.#allows(describe(notice.about), at)) return;
    const { apiVersion, kind, namespace, name, uid } = notice.about;
    const about = { apiVersion, kind, namespace, name, uid };
    if (notice.type === "Warning")
      this.services.log.warn("warning", {
        object: describe(about),
        reason: notice.reason,
        note: notice.message,
      });
    if (this.#waiting.push({ notice: { ...notice, about }, at, mayWrite }) > MOST_WAITING)
      this.#waiting.shift();
    this.services.scheduler.queue(this, "event");
  }

  start(most: number): Promise<void>[] {
    const batch = this.#waiting.splice(0, most).filter((waiting) => waiting.mayWrite());
    if (this.#waiting.length > 0) this.services.scheduler.queue(this, "event");
    return batch.map((waiting) =>
      this.#send(waiting).catch((error: unknown) => {
        const { about, reason } = waiting.notice;
        this.services.log.debug("cannot record an Event", {
          object: describe(about),
          reason,
          error: messageOf(error),
        });
      }),
    );
  }

  #allows(object: string, now: number): boolean {
    const fullAt = Math.max(this.#fullAt.get(object) ?? 0, now) + REFILL_MS;
    if (fullAt - now > BURST * REFILL_MS) return false;
    this.#fullAt.delete(object);
    this.#fullAt.set(object, fullAt);
    const [oldest] = this.#fullAt.size > MOST_WAITING ? this.#fullAt.keys() : [];
    if (oldest !== undefined) this.#fullAt.delete(oldest);
    return true;
  }

  async #send({ notice: { about, type, reason, message }, at }: Waiting): Promise<void> {
    const namespace = about.namespace ?? "default";
    const prefix = about.name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 200)
      .replace(/^-|-$/g, "");
    const suffix = Math.floor(this.services.clock.random() * 2 ** 52).toString(16);
    const time = timestamp(at);
    const body = {
      metadata: { name: `${prefix || "event"}.${suffix}` },
      involvedObject: about,
      type,
      reason,
      message: cut(message),
      source: { component: "watchkeeper" },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    await this.services.client.request("POST", `/api/v1/namespaces/${encodeURIComponent(namespace)}/events`, {
      body,
    });
  }
}

function cut(text: string): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(LONGEST_MESSAGE_BYTES)).read);
}
