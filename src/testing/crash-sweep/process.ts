import { join } from "node:path";
import { stringAt } from "../../json/narrow.ts";
import { Client } from "../../kube/client.ts";
import { loadConnection } from "../../kube/kubeconfig.ts";
import { HttpsTransport, type HttpReply, type HttpRequest, type Transport } from "../../kube/transport.ts";
import { systemClock } from "../../time/clock.ts";
import type { ControlPlane } from "../control-plane.ts";
import { MortalDaemon } from "../mortal-daemon.ts";
import type { Command, Story, Trouble } from "./story.ts";

const EVENTS = /^\/(api|apis\/events\.k8s\.io)\/v1\/namespaces\/[^/]+\/events\b/;

/** What plays one story against the cluster, across its crash. It counts what both of its lives write. */
export class StoryProcess {
  writes = 0;
  crashed = false;
  /** Such as `created configmaps/web`, once for each time that it happened. */
  readonly births: string[] = [];
  /** When a request other than a watch last began or ended. */
  activeAt = Date.now();
  readonly #network: HttpsTransport;
  readonly #inFlight = new Set<Promise<HttpReply>>();
  #life = new AbortController();
  #daemon: MortalDaemon | undefined;
  #revival: Promise<void> | undefined;

  constructor(
    private readonly plane: ControlPlane,
    private readonly story: Story,
    private readonly namespace: string,
    private readonly trouble: Trouble,
  ) {
    this.#network = new HttpsTransport(
      loadConnection({ kubeconfig: trouble.kubeconfig ?? plane.kubeconfig }),
    );
  }

  get idle(): boolean {
    if (this.#life.signal.aborted || this.#inFlight.size > 0) return false;
    const engine = this.#daemon?.engine;
    if (!engine) return true;
    const waiting = [...engine.actors()].some(({ waitingFor }) => waitingFor !== undefined);
    return engine.unsynced === undefined && engine.services.scheduler.idle && !waiting;
  }

  start(): void {
    const { story, namespace } = this;
    const lost = this.crashed && this.trouble.crash?.stateFile === "lost";
    this.#life = new AbortController();
    this.#daemon =
      story.machine &&
      new MortalDaemon([story.machine], this.#transport(), systemClock, {
        // A process that has lost its state file would first wait for its own old Lease to run out.
        role: "leader",
        state: join(this.plane.folder, `${namespace}${lost ? "-new" : ""}.db`),
        namespace,
        namespaces: story.clusterWide ? undefined : [namespace],
        sections: story.sections,
      });
  }

  /** Runs a command to its end, from the start again if it crashes. */
  async run(command: Command): Promise<void> {
    const { signal } = this.#life;
    const death = new Promise((resolve) => signal.addEventListener("abort", resolve));
    await Promise.race([command(new Client(this.#transport()), signal), death]);
    if (!signal.aborted) return;
    await this.#revival;
    await this.run(command);
  }

  /** Kills the process, and starts another once its requests have landed and `absence` is over. */
  crash(absence?: () => unknown): Promise<void> {
    this.crashed = true;
    this.#life.abort();
    return (this.#revival = this.#kill()
      .then(absence)
      .then(() => this.start()));
  }

  async stop(): Promise<void> {
    await this.#revival?.catch(() => {});
    this.#life.abort();
    await this.#kill();
  }

  async #kill(): Promise<void> {
    // The engine may be in the middle of sending, with its state file in use.
    await Promise.resolve();
    if (this.#daemon?.alive) this.#daemon.kill();
    await Promise.allSettled(this.#inFlight);
    this.#network.close();
  }

  #transport(): Transport {
    const { signal: death } = this.#life;
    const send = async (request: HttpRequest): Promise<HttpReply> => {
      const write = !death.aborted && isWrite(request) ? ++this.writes : NaN;
      if (write === this.trouble.crash?.before) void this.crash();
      death.throwIfAborted();
      const reply = await (request.stream ? this.#network.send(request) : this.#exchange(request));
      if (write === this.trouble.crash?.after) void this.crash();
      death.throwIfAborted();
      return reply;
    };
    return { server: this.#network.server, send, close: () => {} };
  }

  async #exchange(request: HttpRequest): Promise<HttpReply> {
    const exchange = this.#network.send(request);
    this.#inFlight.add(exchange);
    this.activeAt = Date.now();
    try {
      const reply = await exchange;
      if (isWrite(request)) this.births.push(...birthsIn(request, reply));
      return reply;
    } finally {
      this.#inFlight.delete(exchange);
      this.activeAt = Date.now();
    }
  }
}

function isWrite({ method, path }: HttpRequest): boolean {
  return method !== "GET" && !EVENTS.test(path);
}

function birthsIn({ method, path }: HttpRequest, { status, body }: HttpReply): string[] {
  const segments = path.replace(/\?.*/, "").split("/");
  const deleted = method === "DELETE" && status < 300;
  if (status !== 201 && !deleted) return [];
  if (method === "POST") segments.push(stringAt(JSON.parse(body), "metadata", "name") ?? "");
  return [`${deleted ? "deleted" : "created"} ${segments.slice(-2).join("/")}`];
}
