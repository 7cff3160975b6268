import type { EmbeddedCluster } from "../embedded/cluster.ts";
import type { Fault, Rule } from "../faults.ts";
import type { Replicas } from "./replicas.ts";
import type { Player } from "./scenario.ts";

export type Moves = Record<string, () => unknown>;

const ANSWERS: Fault[] = [
  { status: 403 },
  { status: 409 },
  { status: 429, headers: { "retry-after": "2" } },
  { status: 500 },
  { status: 503 },
  "reset",
  "loseReply",
];

/** What can go wrong between and in the daemons. A fault of the network lasts until `lift`. */
export class Faults {
  readonly #lifts: (() => void)[] = [];

  constructor(
    private readonly cluster: EmbeddedCluster,
    private readonly replicas: Replicas,
    private readonly pick: Player["pick"],
  ) {}

  lift(): void {
    for (const lift of this.#lifts.splice(0)) lift();
  }

  get moves(): Moves {
    const { replicas, pick } = this;
    const { network } = this.cluster;
    return {
      "restart a replica": () => replicas.restart(pick([0, 1])),
      "restart a replica without its state": () => replicas.restart(pick([0, 1]), { loseState: true }),
      "stop the leader": () => replicas.leader?.stop(),
      "kill the leader": () => replicas.leader?.kill(),
      "kill the leader at its next write": () => this.#killAtWrite(pick(["reset", "loseReply"])),
      "stall watches": () => this.#lifts.push(network.stallWatches(this.#part())),
      "expire watches": () => this.#expire(this.#part()),
      "fail requests": () => this.#fail(this.#part(), pick(ANSWERS), pick([0.3, 1])),
      "fail writes": () => this.#failWrites(pick(ANSWERS), pick([0.3, 1])),
      "delay requests": () => this.#delay(this.#part(), pick([300, 3000, 40_000])),
      "take the API server down": () => this.#fail("", "reset", 1),
    };
  }

  /** A kind that the daemons have watched, or with "" all of them. */
  #part(): string {
    const watched = this.cluster.network.requests.filter(({ isWatch }) => isWatch);
    return this.pick(["", ...new Set(watched.map(({ path }) => path.slice(path.lastIndexOf("/"))))]);
  }

  #intercept(rule: Rule): void {
    this.#lifts.push(this.cluster.network.intercept(rule));
  }

  #expire(part: string): void {
    this.cluster.server.storage.compact();
    this.cluster.network.cutWatches(part);
  }

  #fail(part: string, fault: Fault, share: number): void {
    const { clock } = this.cluster;
    this.#intercept(({ path }) => (path.includes(part) && clock.random() < share ? fault : undefined));
    this.#expire(part);
  }

  #failWrites(fault: Fault, share: number): void {
    const { clock } = this.cluster;
    this.#intercept(({ isWrite }) => (isWrite && clock.random() < share ? fault : undefined));
  }

  /** The longest delay outlasts a request's timeout, so a write may land after its sender has given up or died. */
  #delay(part: string, longestMs: number): void {
    const { clock } = this.cluster;
    this.#intercept(async ({ path }) => {
      if (path.includes(part)) await new Promise<void>((go) => clock.after(clock.random() * longestMs, go));
      return undefined;
    });
  }

  /** With `reset` the write is lost, and with `loseReply` it lands. */
  #killAtWrite(fault: Fault): void {
    let armed = true;
    this.#intercept(({ isWrite }) => {
      if (!armed || !isWrite) return undefined;
      armed = false;
      this.replicas.leader?.kill();
      return fault;
    });
  }
}
