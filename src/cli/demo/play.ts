import { setTimeout as sleep } from "node:timers/promises";
import { apply, diff, readInput } from "../../../machines/apply/index.ts";
import { loadChapters, type Stage } from "../../demo/tour.ts";
import { messageOf } from "../../json/narrow.ts";
import { packageFile } from "../../package.ts";
import { eventually } from "../../testing/eventually.ts";
import { linesOf } from "../apply/print.ts";
import { asker, type Ask } from "../inspect/ask.ts";
import { COMMAND, openVenue, type Venue } from "./venue.ts";

/** Long enough to read a step and to see it in the inspector. */
const PACE_MS = 3000;
/** Long enough to open the inspector. */
const LEAD_IN_MS = 6000;

/** Plays the tour on a cluster of its own, and says whether every step held. */
export async function runDemo(
  { exit = false, embedded = false }: { exit?: boolean; embedded?: boolean },
  interrupted: Promise<void>,
): Promise<boolean> {
  const venue = await openVenue(embedded);
  try {
    const chapters = (await loadChapters()).filter(
      ({ needsControlPlane }) => venue.real || !needsControlPlane,
    );
    await install(
      chapters.flatMap(({ manifests = [] }) => manifests.map((path) => packageFile(path))),
      venue,
    );
    const machines = chapters.flatMap(({ machine }) => machine ?? []);
    const url = await venue.startDaemon(machines);
    console.log(`Watch the tour in the inspector: ${url}`);
    if (!exit) await Promise.race([sleep(LEAD_IN_MS), interrupted]);
    const stage = stageFor(venue, machines, await asker({ url, output: "json" }), exit ? 0 : PACE_MS);
    for (const chapter of chapters) {
      console.log(`\n${chapter.title}`);
      if (await Promise.race([chapter.play(stage), interrupted.then(() => true)])) return false;
    }
    console.log("\nEvery step held.");
    if (exit) return true;
    console.log("\nThe cluster and the daemon stay up until you press Ctrl-C. In another terminal:");
    for (const command of [...venue.commands, `node ${COMMAND} status --url ${url}`])
      console.log(`  ${command}`);
    await interrupted;
    return true;
  } catch (error) {
    console.error(`The tour failed: ${messageOf(error)}`);
    return false;
  } finally {
    await venue.stop();
  }
}

async function install(paths: string[], { real, api }: Venue): Promise<void> {
  // The embedded cluster refuses the strict field validation that apply asks for.
  if (!real) return api.install(...paths);
  const results = await apply(await readInput(paths), { client: api.client }).results;
  const stuck = results.find(({ state }) => !state.startsWith("ready."));
  if (stuck) throw new Error(`${stuck.source}: ${stuck.reason}`);
}

function stageFor(venue: Venue, machines: string[], ask: Ask, paceMs: number): Stage {
  const { api } = venue;
  return {
    api,
    kill: () => venue.killDaemon(),
    restart: () => venue.startDaemon(machines),
    async step(narration, act) {
      await sleep(paceMs);
      console.log(`  ${narration}`);
      await act();
    },
    async manifests(verb, objects, options) {
      const results = await { apply, diff }[verb](objects, { ...options, client: api.client }).results;
      for (const line of results.flatMap((result) => linesOf(result, verb))) console.log(`    ${line}`);
      return results;
    },
    async expect(machine, name, state) {
      const actor = await eventually(async () => {
        const [found] = (await ask("actors", { machine, name, show: "all" })).actors;
        if (found && `${found.state}.`.startsWith(`${state}.`)) return found;
        throw new Error(
          `${machine}/${name} is in ${found?.state ?? "no state"}, not ${state}. ${found?.reason ?? ""}`,
        );
      });
      console.log(`    ${machine}/${name} → ${actor.state}: ${actor.reason}`);
      return actor;
    },
  };
}
