// The least that talks to a local control plane: one HTTP/2 connection. It is JavaScript and imports nothing of
// ours, so that a floor pays for no compiler and shares no cost with what it is compared to.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export class Wire {
  #session;
  #headers;

  /** `agent` tells this program's requests from others' in the audit log. */
  constructor(kubeconfig, agent) {
    const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
    const { server, "certificate-authority": caFile } = clusters[0].cluster;
    this.#session = connect(server, { ca: readFileSync(caFile), maxSessionMemory: 100 });
    this.#headers = { authorization: `Bearer ${users[0].user.token}`, "user-agent": agent };
  }

  async send(method, path, body, type = "application/json") {
    const headers = { ...this.#headers, ":method": method, ":path": path, "content-type": type };
    const stream = this.#session.request(headers, { endStream: false }).setEncoding("utf8");
    stream.end(body && JSON.stringify(body));
    let text = "";
    stream.on("data", (chunk) => (text += chunk));
    const [[reply]] = await Promise.all([once(stream, "response"), once(stream, "end")]);
    // The server says this while it fills its cache of a new kind.
    if (reply[":status"] === 429) return sleep(1000).then(() => this.send(method, path, body, type));
    if (reply[":status"] >= 300) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text);
  }

  merge(path, body) {
    return this.send("PATCH", path, body, "application/merge-patch+json");
  }

  /** Calls `see(object, deleted)` for each object of a collection, and then for each change. */
  async follow(path, see) {
    // Version 0 is served from the server's watch cache, so the watch that follows cannot be too old for it.
    const { items, metadata } = await this.send("GET", `${path}?resourceVersion=0`);
    for (const item of items) see(item, false);
    this.#watch(path, metadata.resourceVersion, see);
  }

  close() {
    this.#session.destroy();
  }

  #watch(path, version, see) {
    const headers = { ...this.#headers, ":path": `${path}?watch=true&resourceVersion=${version}` };
    const stream = this.#session.request(headers);
    stream.on("close", () => this.#session.destroyed || this.#watch(path, version, see));
    const lines = createInterface({ input: stream }).on("error", () => {});
    lines.on("line", (line) => {
      if (this.#session.destroyed) return;
      const { type, object } = JSON.parse(line);
      if (type === "ERROR") throw new Error(`The watch on ${path} failed: ${object.message}`);
      version = object.metadata.resourceVersion;
      see(object, type === "DELETED");
    });
  }
}
