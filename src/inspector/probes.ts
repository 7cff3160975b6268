import { Hono } from "hono";
import type { Engine } from "../engine/engine.ts";
import { createMetrics } from "./metrics.ts";

/** What the kubelet and Prometheus ask for. */
export function createProbes(engine: Engine): Hono {
  const metrics = createMetrics(engine);
  return new Hono()
    .get("/healthz", (c) =>
      engine.services.scheduler.stalled
        ? c.text("The engine has stopped making progress.\n", 503)
        : c.text("ok\n"),
    )
    .get("/readyz", (c) =>
      engine.unsynced === undefined ? c.text("ok\n") : c.text(`${engine.unsynced}\n`, 503),
    )
    .get("/metrics", async (c) =>
      c.text(await metrics.metrics(), 200, { "content-type": metrics.contentType }),
    );
}
