import type { Meta, Observed, Reads } from "watchkeeper";
import { readConfig } from "../settings.ts";

export interface Observation {
  /** The ConfigMap, if its precedence cannot be used. */
  faulty?: Meta;
}

export function observe(cluster: Reads, namespace: string): Observed<Observation> {
  const config = readConfig(cluster, namespace);
  return { observation: { faulty: config?.badPrecedence ? config.self : undefined } };
}
