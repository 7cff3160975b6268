import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";

/** The user agent of the benchmark's own requests, which are not counted. */
export const DRIVER = "driver";

/** Running totals of the requests in an API server's log. */
export class Audit {
  readonly #totals = { requests: 0, discoveries: 0, writes: 0, events: 0, conflicts: 0, lastAt: 0 };
  #offset = 0;

  constructor(private readonly file: string) {}

  async totals() {
    const added = await buffer(createReadStream(this.file, { start: this.#offset }));
    const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
    this.#offset += whole.length;
    for (const line of whole.toString().split("\n"))
      if (line.startsWith('{"kind":"Event"')) this.#count(JSON.parse(line));
    return { ...this.#totals };
  }

  #count({ userAgent, verb, requestURI, objectRef, responseStatus, stageTimestamp }) {
    if (userAgent === DRIVER) return;
    this.#totals.requests++;
    this.#totals.lastAt = Date.parse(stageTimestamp);
    if (requestURI.split("?")[0] === "/apis") this.#totals.discoveries++;
    if (verb === "get" || verb === "list") return;
    this.#totals.writes++;
    if (objectRef?.resource === "events") this.#totals.events++;
    if (responseStatus.code === 409) this.#totals.conflicts++;
  }
}
