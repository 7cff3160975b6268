import { chart } from "../../../machines/apply/machine.ts";
import { outlineOf } from "../../inspector/charts/outline.ts";
import { serveInspector } from "../../inspector/server.ts";
import { fileSubject } from "../../inspector/subject.ts";
import { MACHINES } from "../apply/options.ts";
import { address, parseSettings } from "../config.ts";

export interface InspectFlags {
  state: string;
  listen: string;
}

export async function serveStateFile({ state, listen }: InspectFlags, signal: Promise<void>): Promise<void> {
  const outline = outlineOf(chart.machine);
  const subject = fileSubject(state, { [MACHINES.real]: outline, [MACHINES.dry]: outline });
  const http = await serveInspector(subject, parseSettings(address, listen, "listen"));
  console.log(`The inspector for ${state} is at ${http.url}. Press Ctrl-C to stop.`);
  await signal;
  await http.close();
}
