import { join } from "node:path";
import { messageOf } from "../json/narrow.ts";
import { Client } from "../kube/client.ts";
import { IN_MEMORY } from "../store/open.ts";
import { TestApi } from "../testing/api.ts";
import { executable } from "../testing/binaries.ts";
import { startControlPlane } from "../testing/control-plane.ts";
import { directTransport, EmbeddedNetwork } from "../testing/embedded/network.ts";
import { EmbeddedServer } from "../testing/embedded/server.ts";
import { systemClock } from "../time/clock.ts";
import { connect } from "./connect.ts";

/** The cluster on which the tour plays. */
export interface Venue {
  /** False for the embedded cluster. */
  real: boolean;
  api: TestApi;
  connection: ReturnType<typeof connect>;
  state: string;
  /** What the user can try on it from a shell. */
  commands: string[];
  stop(): Promise<void>;
}

/** A real control plane if one can be had. In CI, not having one is a failure. */
export async function openVenue(embedded: boolean): Promise<Venue> {
  try {
    if (!embedded) return await realVenue();
  } catch (error) {
    if (process.env.CI === "true") throw error;
    console.log(`No control plane can be had. ${messageOf(error).replace(/\s+/g, " ")}`);
  }
  console.log("Playing on the embedded cluster, inside this process.");
  const server = new EmbeddedServer(systemClock);
  return {
    real: false,
    api: new TestApi(new Client(directTransport(server))),
    connection: { client: new Client(new EmbeddedNetwork(server, systemClock)), namespace: "default" },
    state: IN_MEMORY,
    commands: [],
    stop: async () => {},
  };
}

async function realVenue(): Promise<Venue> {
  console.log("Starting a local etcd and kube-apiserver. Your own kubeconfig and clusters are not touched.");
  const plane = await startControlPlane();
  const { api, kubeconfig, folder, binaries } = plane;
  return {
    real: true,
    api,
    connection: connect({ kubeconfig }),
    state: join(folder, "state.db"),
    commands: [`export KUBECONFIG=${kubeconfig}`, `${executable(binaries, "kubectl")} get subscriptions`],
    stop: () => plane.stop(),
  };
}
