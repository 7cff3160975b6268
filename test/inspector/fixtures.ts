import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { createProbes } from "../../src/inspector/probes.ts";
import { serveInspector } from "../../src/inspector/server.ts";
import { engineSubject } from "../../src/inspector/subject.ts";
import { queryString } from "../../src/inspector/wording.ts";
import { EmbeddedCluster } from "../../src/testing/index.ts";
import { CLI } from "../support/cluster.ts";
import { jobs } from "./jobs.ts";

export const TOKEN = "0123456789abcdef";

export function scratchFile(name = "state.db") {
  const folder = mkdtempSync(join(tmpdir(), "watchkeeper-inspector-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

/** The jobs machines on an embedded cluster, with the inspector on loopback. */
export async function inspectJobs(
  objects,
  { env = {}, role = "leader", prepare = async (_cluster) => {} } = {},
) {
  const state = scratchFile();
  const cluster = new EmbeddedCluster();
  onTestFinished(() => cluster.stop());
  await prepare(cluster);
  for (const object of objects) await cluster.api.create(object);
  const daemon = cluster.start([jobs], { state, role });
  const options = { env, probes: createProbes(daemon.engine) };
  const http = await serveInspector(engineSubject(daemon.engine), { host: "127.0.0.1", port: 0 }, options);
  onTestFinished(() => http.close());
  await cluster.advance(1000);
  const get = async (name: string, query = {}) =>
    (await fetch(`${http.url}/api/${name}${queryString(query)}`)).json();
  async function idOf(name: string) {
    const [{ machine, key }] = (await get("actors", { name, show: "all" })).actors;
    return { machine, key };
  }
  return { cluster, daemon, state, url: http.url, get, idOf };
}

/** Runs the built command. */
export async function watchkeeper(args: string[], env = {}) {
  const ended = await promisify(execFile)(process.execPath, [CLI, ...args], { env }).catch((error) => error);
  return { code: ended.code ?? 0, stdout: ended.stdout, stderr: ended.stderr };
}
