import { createServer } from "node:net";
import { Hono } from "hono";
import type { GrpcServer } from "../abn/grpc.ts";
import { Records } from "../abn/records.ts";
import { AbnService, type VersionsOf } from "../abn/service.ts";
import type { Engine } from "../engine/engine.ts";
import { bind, type Address } from "../inspector/listen.ts";
import { listAt, numberAt, stringAt } from "../json/narrow.ts";
import { idOf } from "../kube/view.ts";
import { UserError } from "../log/user-error.ts";

export interface Abn {
  address: string;
  /** Routes to go under `/api`. */
  api: Hono;
  close(): Promise<void>;
}

/** Serves the A/B/n service from the weights that the routemap actors last worked out. */
export async function serveAbn(engine: Engine, address: Address): Promise<Abn> {
  const { store, clock, log } = engine.services;
  const service = new AbnService(knownVersions(engine), new Records(store.database, () => clock.now()), log);
  // Iter8's chart always opens this port, and most clusters never call it. gRPC is loaded for those that do.
  let grpc: Promise<GrpcServer> | undefined;
  const server = createServer({ noDelay: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    grpc ??= import("../abn/grpc.ts").then(({ createGrpcServer }) => createGrpcServer(service));
    void grpc.then((loaded) => socket.destroyed || loaded.accept(socket));
  });
  return {
    address: await bind(server, address, "--abn-listen"),
    api: new Hono().get("/abn/:namespace/:name", (c) => {
      try {
        return c.json(service.summary(`${c.req.param("namespace")}/${c.req.param("name")}`));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        return c.json({ error: error.message }, 404);
      }
    }),
    async close() {
      server.close();
      (await grpc)?.close();
    },
  };
}

export function knownVersions(engine: Engine): VersionsOf {
  const population = engine.populations.find(({ controller }) => controller.name === "routemap");
  if (!population || !("manages" in population.controller))
    throw new UserError(
      "The A/B/n service reads routemaps. Add routemap to --machines, or drop --abn-listen.",
    );
  const { manages } = population.controller;
  return (namespace, name) => {
    const [entry] = engine.services.cache
      .opened(manages)
      .flatMap(({ view }) => view.entries.get(idOf(namespace, name)) ?? []);
    if (!entry) return undefined;
    return listAt(population.actors.get(entry.uid)?.memory, "split").map((version) => ({
      weight: numberAt(version, "weight") ?? 0,
      signature: stringAt(version, "signature") ?? "",
    }));
  };
}
