import type { ChildProcess } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../json/narrow.ts";
import { Client } from "../../kube/client.ts";
import { silentLog } from "../../log/log.ts";
import { packageFile } from "../../package.ts";
import { IN_MEMORY } from "../../store/open.ts";
import { TestApi } from "../../testing/api.ts";
import { executable } from "../../testing/binaries.ts";
import { startControlPlane, type ControlPlane } from "../../testing/control-plane.ts";
import { directTransport, EmbeddedNetwork } from "../../testing/embedded/network.ts";
import { EmbeddedServer } from "../../testing/embedded/server.ts";
import { eventually } from "../../testing/eventually.ts";
import { systemClock } from "../../time/clock.ts";
import { readConfig } from "../config.ts";
import { startDaemon, type Daemon } from "../daemon.ts";

export const COMMAND = packageFile("dist/src/cli/main.js");
const ANY_PORT = "127.0.0.1:0";
/** The inspector names it as the writer of what the tour changes. */
const WRITER = "demo";

/** The cluster on which the tour plays, and its daemon. */
export interface Venue {
  /** False for the embedded cluster. */
  real: boolean;
  api: TestApi;
  /** What the user can try on it from a shell. */
  commands: string[];
  /** Gives the inspector's address. */
  startDaemon(machines: string[]): Promise<string>;
  killDaemon(): Promise<void>;
  stop(): Promise<void>;
}

/** A real control plane if one can be had. In CI, not having one is a failure. */
export async function openVenue(embedded: boolean): Promise<Venue> {
  try {
    if (!embedded) {
      console.log(
        "Starting a local etcd and kube-apiserver. Your own kubeconfig and clusters are not touched.",
      );
      return realVenue(await startControlPlane());
    }
  } catch (error) {
    if (process.env.CI === "true") throw error;
    console.log(`No control plane can be had. ${messageOf(error).replace(/\s+/g, " ")}`);
  }
  console.log("Playing on the embedded cluster, inside this process.");
  return embeddedVenue();
}

/** The daemon is `watchkeeper run` in a process of its own, which sees none of the user's environment. */
function realVenue(plane: ControlPlane): Venue {
  const { api, kubeconfig, folder, binaries, processes } = plane;
  const logFile = join(folder, "daemon.log");
  let daemon: ChildProcess | undefined;
  let listen = ANY_PORT;
  return {
    real: true,
    api: new TestApi(api.client, WRITER),
    commands: [
      `export KUBECONFIG=${kubeconfig}`,
      `${executable(binaries, "kubectl")} get subscriptions,applications,nodegroups`,
    ],
    async startDaemon(machines) {
      const flags = ["--machines", machines.join(), "--state", join(folder, "state.db"), "--listen", listen];
      rmSync(logFile, { force: true });
      const child = (daemon = processes.start("daemon", process.execPath, [COMMAND, "run", ...flags], {
        KUBECONFIG: kubeconfig,
      }));
      const announced = (): string | undefined => /"url":"([^"]+)"/.exec(readFileSync(logFile, "utf8"))?.[1];
      await eventually(() => child.exitCode !== null || announced());
      const url = announced();
      if (!url) throw new Error(readFileSync(logFile, "utf8").trim());
      // An open inspector then reconnects by itself after a restart.
      listen = new URL(url).host;
      return url;
    },
    killDaemon: async () => daemon && processes.kill(daemon),
    stop: () => plane.stop(),
  };
}

function embeddedVenue(): Venue {
  const server = new EmbeddedServer(systemClock);
  const connection = { client: new Client(new EmbeddedNetwork(server, systemClock)), namespace: "default" };
  let daemon: Daemon | undefined;
  const stop = async (): Promise<void> => daemon?.stop();
  return {
    real: false,
    api: new TestApi(new Client(directTransport(server)), WRITER),
    commands: [],
    async startDaemon(machines) {
      daemon = await startDaemon(readConfig({ machines, state: IN_MEMORY, listen: ANY_PORT }), {
        log: silentLog,
        connection,
      });
      return daemon.url;
    },
    killDaemon: stop,
    stop,
  };
}
