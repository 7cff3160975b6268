import { Unknown, type Reads } from "../../engine/define/cluster.ts";
import { removeFinalizer } from "../../engine/define/effects.ts";
import { source } from "../../engine/define/source.ts";
import type { Upkeep } from "../../engine/define/upkeep.ts";
import type { Workflow } from "../../engine/define/workflow.ts";
import { Executor } from "../../engine/writes/executor.ts";
import { describe, metaOf, type KubeObject, type Meta } from "../../kube/objects.ts";
import { UserError } from "../../log/user-error.ts";
import { systemClock } from "../../time/clock.ts";
import { readConfig, type RunFlags } from "../config.ts";
import { checkConnection, connect } from "../connect.ts";
import { describeClaim, leadingDaemons, leadingRivals, runningRivals } from "./rivals.ts";
import { say } from "./say.ts";
import { workflowsOf } from "./setup.ts";
import { Survey } from "./survey.ts";

const AT_ONCE = 16;
const MOST_ATTEMPTS = 5;

export interface ReleaseFlags extends RunFlags {
  yes?: boolean;
  ignoreWorkloads?: boolean;
}

type Versioned = Meta & { resourceVersion: string };

/** The objects that carry one workflow's finalizers. */
interface Holding {
  workflow: Workflow;
  finalizers: NonNullable<Upkeep["finalizers"]>;
  objects: Versioned[];
}

const versioned = (object: KubeObject): Versioned => ({
  ...metaOf(object),
  resourceVersion: object.metadata.resourceVersion,
});

// With no label selector: an object that has lost its label still has the finalizer.
const anyKind = source({ metadataOnly: true, select: versioned });

/** Lists the machines' finalizers and, with `yes`, removes them. It writes nothing unless it is sure that nobody serves them. */
export async function runRelease(flags: ReleaseFlags): Promise<boolean> {
  const config = readConfig(flags);
  const { client, namespace } = connect(config);
  const survey = new Survey(client, config.namespaces);
  try {
    const workflows = await workflowsOf(config, namespace);
    await checkConnection(client);
    const holdings = await survey.read((cluster) => workflows.flatMap((one) => holdingOf(cluster, one)));
    say(holdings.length > 0 ? holdings.flatMap(listing) : ["No object has a finalizer of these machines."]);
    if (holdings.length === 0) return true;
    if (!flags.yes) {
      say(["Nothing was changed. To remove these finalizers, add --yes."]);
      return true;
    }
    await Promise.all(holdings.map(({ workflow }) => refuseIfServed(survey, workflow, flags)));
    return await releaseAll(new Executor(client, survey.cache, systemClock), holdings);
  } catch (error) {
    throw error instanceof Unknown ? new UserError(`Nothing was released. ${error.message}`) : error;
  } finally {
    survey.close();
  }
}

function holdingOf(cluster: Reads, workflow: Workflow): Holding[] {
  const { finalizers } = workflow.upkeep ?? {};
  if (!finalizers) return [];
  const held = finalizers.kinds
    .flatMap((kind) => cluster.list({ ...anyKind, kind }))
    .filter((object) => holds(object, finalizers.names));
  // Two kinds in the list may be one, or two versions of one.
  const objects = [...new Map(held.map((object) => [object.uid, object])).values()];
  return objects.length > 0 ? [{ workflow, finalizers, objects }] : [];
}

function holds({ finalizers }: Meta, names: string[]): boolean {
  return names.some((name) => finalizers.includes(name));
}

function listing({ workflow, finalizers: { names, caution }, objects }: Holding): string[] {
  const lines = objects.map((object) => {
    const ours = object.finalizers.filter((name) => names.includes(name)).join(", ");
    return `  ${describe(object)}: ${ours}${object.deleting ? " (being deleted)" : ""}`;
  });
  return [workflow.name, ...lines, ...(caution ? [`  ${caution}`] : []), ""];
}

/** The program that a machine replaces uses the same finalizer, so if that is running the finalizer is its own. */
async function refuseIfServed(survey: Survey, workflow: Workflow, flags: ReleaseFlags): Promise<void> {
  const refuse = (reason: string | undefined, advice: string): void => {
    if (reason) throw new UserError(`Nothing was released. ${reason} ${advice}`);
  };
  const theirs = "That program uses the same finalizer, and removes it when an object is deleted.";
  refuse((await leadingDaemons(survey, workflow)).map(describeClaim)[0], "Stop that daemon first.");
  refuse((await leadingRivals(survey, workflow)).map(describeClaim)[0], theirs);
  const [rival] = flags.ignoreWorkloads ? [] : await runningRivals(survey, workflow);
  refuse(rival?.what, `${theirs} If it does not manage these objects, add --ignore-workloads.`);
}

async function releaseAll(executor: Executor, holdings: Holding[]): Promise<boolean> {
  const all = holdings.flatMap(({ objects, finalizers: { names } }) =>
    objects.map((object) => ({ object, names })),
  );
  const waiting = all.values();
  const failures: string[] = [];
  async function work(): Promise<void> {
    for (const { object, names } of waiting) {
      const failure = await releaseOne(executor, object, names);
      if (failure) failures.push(`Cannot release ${describe(object)}: ${failure}`);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  say([...failures, `Released ${all.length - failures.length} of ${all.length}.`]);
  return failures.length === 0;
}

/** Gives why it failed. The patch replaces the whole list, so it names the version that it saw. */
async function releaseOne(
  executor: Executor,
  listed: Versioned,
  names: string[],
): Promise<string | undefined> {
  for (let object = listed, attempt = 1; object.uid === listed.uid && holds(object, names); attempt++) {
    const seen = { namespace: object.namespace, ...object, createdAt: 0, paused: false };
    const outcome = await executor.perform(removeFinalizer(object, ...names), seen);
    if (outcome.result === "done" || outcome.result === "gone") break;
    if (outcome.result === "failed" || attempt === MOST_ATTEMPTS) return outcome.message;
    if (!outcome.object) break;
    object = versioned(outcome.object);
  }
  return undefined;
}
