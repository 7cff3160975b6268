// What Iter8's chart tells its controller, as the daemon's settings.
import { readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { z } from "zod";
import { readConfig as readIter8Config } from "../../machines/routemap/config.ts";
import { complaintOf, struct } from "../../machines/routemap/schema.ts";
import { messageOf } from "../json/narrow.ts";
import { readYaml } from "../kube/yaml.ts";
import type { Log, LogLevel } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";
import { createLog } from "../log/winston.ts";
import { IN_MEMORY, openStateFile } from "../store/open.ts";
import { readConfig, type Config } from "./config.ts";
import type { DaemonOptions } from "./daemon.ts";

const LEVELS: Record<string, LogLevel> = { trace: "debug", debug: "debug", info: "info", warning: "warn" };
const ABN_PORT = 50051;
/** The volume is 50 MiB, shared by the replicas. */
const HISTORY_ROWS = 10_000;

const abnSchema = struct({ port: z.int().min(0).max(65_535).default(ABN_PORT) });

export interface Iter8Flags {
  loglevel: string;
  listen?: string;
  abnListen?: string;
  kubeconfig?: string;
  context?: string;
}

export function iter8Settings(
  { loglevel, ...flags }: Iter8Flags,
  env: NodeJS.ProcessEnv,
): [Config, DaemonOptions] {
  const { CONFIG_FILE, ABN_CONFIG_FILE, METRICS_DIR, POD_NAME, POD_NAMESPACE } = env;
  const log = createLog(LEVELS[loglevel] ?? "error", process.stderr);
  const { clusterScoped } = readIter8Config(CONFIG_FILE);
  if (!clusterScoped && !POD_NAMESPACE)
    throw new UserError(
      "Set POD_NAMESPACE to the namespace to watch, or clusterScoped: true in CONFIG_FILE.",
    );
  // On a cluster whose Services are IPv6, nobody could reach 0.0.0.0.
  const everywhere = isIPv6(env.KUBERNETES_SERVICE_HOST ?? "") ? "[::]" : "0.0.0.0";
  const config = readConfig({
    machines: ["routemap"],
    namespaces: clusterScoped ? undefined : [POD_NAMESPACE],
    state: METRICS_DIR
      ? usableStateFile(join(METRICS_DIR, `watchkeeper-${POD_NAME || "local"}.db`), log)
      : IN_MEMORY,
    historyRows: HISTORY_ROWS,
    // Outside a pod, replicas share the host's ports.
    listen: env.KUBERNETES_SERVICE_HOST ? undefined : "127.0.0.1:0",
    abnListen: ABN_CONFIG_FILE ? `${everywhere}:${abnPort(ABN_CONFIG_FILE, log)}` : undefined,
    ...flags,
  });
  // The chart's Role has no Leases. A StatefulSet runs one pod of each name at most.
  return [config, { log, role: !POD_NAME || POD_NAME.endsWith("-0") ? "leader" : "follower" }];
}

/** Routing is correct from an empty database, so a bad volume must not stop it. */
function usableStateFile(path: string, log: Log): string {
  try {
    openStateFile(path, { log }).close();
    return path;
  } catch (error) {
    log.warn("state is kept in memory", {
      error: messageOf(error instanceof Error ? (error.cause ?? error) : error),
      path,
    });
    return IN_MEMORY;
  }
}

function abnPort(path: string, log: Log): number {
  try {
    return abnSchema.parse(readYaml(readFileSync(path), path)[0]?.value).port;
  } catch (error) {
    log.warn("cannot read ABN_CONFIG_FILE, so the default port is used", { error: complaintOf(error) });
    return ABN_PORT;
  }
}
