import { homedir } from "node:os";
import { join } from "node:path";
import type { Machine } from "../engine/define/machine.ts";
import { Engine } from "../engine/engine.ts";
import type { Role } from "../engine/services.ts";
import { listen } from "../inspector/listen.ts";
import { createProbes } from "../inspector/probes.ts";
import { serveInspector } from "../inspector/server.ts";
import { engineSubject } from "../inspector/subject.ts";
import { fingerprint } from "../json/fingerprint.ts";
import type { Log } from "../log/log.ts";
import { createLog } from "../log/winston.ts";
import { VERSION } from "../package.ts";
import { IN_MEMORY } from "../store/open.ts";
import { Store } from "../store/store.ts";
import type { Config } from "./config.ts";
import { checkConnection, connect, markCluster } from "./connect.ts";
import { loadWorkflows } from "./workflows.ts";

export interface DaemonOptions {
  /** In place of `config.machines`. */
  machines?: (string | Machine)[];
  /** In place of the kubeconfig. */
  connection?: ReturnType<typeof connect>;
  role?: Role;
  log?: Log;
}

export interface Daemon {
  engine: Engine;
  /** Of the inspector, the probes and the metrics. */
  url: string;
  stop(): Promise<void>;
}

/** Wires the client, the store, the engine and the HTTP server together. If a step fails, those before it are undone. */
export async function startDaemon(config: Config, options: DaemonOptions = {}): Promise<Daemon> {
  const { namespaces, dryRun, historyRows } = config;
  const { log = createLog(config.logLevel, process.stderr), role = dryRun ? "dry-run" : "elected" } = options;
  const undo: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    for (const step of undo.splice(0).reverse()) await step();
  }
  try {
    const { client, namespace } = options.connection ?? connect(config);
    const { server } = client.transport;
    undo.push(() => client.transport.close());
    const surroundings = { namespace: process.env.POD_NAMESPACE || namespace, namespaces, env: process.env };
    const workflows = await loadWorkflows(options.machines ?? config.machines, config.sections, surroundings);
    await checkConnection(client);

    const state = config.state ?? (dryRun ? IN_MEMORY : defaultStateFile(server));
    const cluster = state === IN_MEMORY ? undefined : await markCluster(client, surroundings);
    const store = new Store(state, { cluster, orMemory: true, historyRows, log });
    undo.push(() => store.close());
    const engine = new Engine({ client, store, workflows, namespaces, role, log });
    const probes = createProbes(engine);
    const abn =
      config.abnListen && (await (await import("./iter8-abn.ts")).serveAbn(engine, config.abnListen));
    undo.push(() => abn?.close());
    const http = await serveInspector(engineSubject(engine), config.listen, { probes, api: abn?.api });
    undo.push(() => http.close());
    const probesOnly = config.probes && (await listen(probes, config.probes, "--probes"));
    undo.push(
      () => probesOnly?.close(),
      () => engine.stop(),
    );
    log.info("started", {
      version: VERSION,
      server,
      machines: workflows.map(({ name }) => name).join(),
      state,
      url: http.url,
      probes: probesOnly?.url,
      abn: abn?.address,
    });
    return { engine: engine.start(), url: http.url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Runs until `signal` resolves, or until the cluster turns out not to allow the configuration. */
export async function runDaemon(
  config: Config,
  signal: Promise<void>,
  options?: DaemonOptions,
): Promise<void> {
  const daemon = await startDaemon(config, options);
  const refusal = await Promise.race([signal, daemon.engine.refusal]);
  daemon.engine.services.log.info("stopping");
  await daemon.stop();
  if (refusal) throw refusal;
}

function defaultStateFile(server: string): string {
  const folder = process.env.XDG_STATE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".local", "state");
  const readable = server
    .replace(/^\w+:\/\//, "")
    .replace(/[^\w.]+/g, "-")
    .slice(0, 60);
  return join(folder, "watchkeeper", `${readable}-${fingerprint(server).slice(0, 8)}.db`);
}
