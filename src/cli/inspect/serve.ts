import { serveInspector } from "../../inspector/server.ts";
import { fileSubject } from "../../inspector/subject.ts";
import { address, parseSettings } from "../config.ts";
import { chartsOf } from "./charts.ts";

export interface InspectFlags {
  state: string;
  listen: string;
}

export async function serveStateFile({ state, listen }: InspectFlags, signal: Promise<void>): Promise<void> {
  const subject = fileSubject(state, await chartsOf(["apply"]));
  const http = await serveInspector(subject, parseSettings(address, listen, "listen"));
  console.log(`The inspector for ${state} is at ${http.url}. Press Ctrl-C to stop.`);
  await signal;
  await http.close();
}
