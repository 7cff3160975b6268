import { describe, keyOf, UserError } from "watchkeeper";
import { Applying } from "./actors/applying.ts";
import type { Doomed } from "./actors/deleting.ts";
import { playStages, withhold } from "./actors/stages.ts";
import { inputOf, type Input } from "./input/check.ts";
import { dependenciesOf } from "./input/order.ts";
import type { Planned } from "./input/plan.ts";
import { prepare } from "./input/prepare.ts";
import { CRD, groupKind, idOf } from "./kinds.ts";
import type { ApplySet } from "./prune/apply-set.ts";
import { deleteAll, dissolve, prune } from "./prune/prune.ts";
import { Run, type Handle, type Options } from "./run.ts";
import { membership } from "./write/decorators.ts";
import { Reader } from "./write/reader.ts";

type Objects = Input | readonly unknown[];

/** Creates or patches each object, in stages. */
export function apply(objects: Objects, options: Options): Handle {
  return new Run(options).start((run) => applyAll(run, inputOf(objects)));
}

/** A dry run of {@link apply} whose results each have a unified `diff`, with Secret values masked. */
export function diff(objects: Objects, options: Options): Handle {
  return new Run(options, true).start((run) => applyAll(run, inputOf(objects)));
}

/** Deletes exactly these objects; or, given none and an `applySet`, that whole set. */
export function remove(objects: Objects, options: Options): Handle {
  return new Run({ ...options, wait: options.wait ?? true }).start(async (run) => {
    const input = inputOf(objects);
    if (
      options.applySet !== undefined &&
      [input.documents, input.problems, input.gaps].some(({ length }) => length > 0)
    )
      throw new UserError("Give either -f, to delete those objects, or --applyset, to delete the whole set.");
    const { stages, set } = await prepare(run, input, true);
    await (set ? dissolve(run, set) : deleteAll(run, stages.flatMap(doomedOf), "delete"));
  });
}

function doomedOf(stage: Planned[]): Doomed[] {
  const reader = new Reader(stage);
  return stage.map((planned) => ({
    ...planned,
    object: planned.manifest,
    find: async (client) => (planned.served ? reader.read(planned, client) : undefined),
  }));
}

async function applyAll(run: Run, input: Input): Promise<void> {
  const { stages: plan, set } = await prepare(run, input, false);
  const byId = new Map<string, Applying>();
  const stages = actorsFor(run, plan, set, byId);
  const actors = stages.flat();
  let succeeded = set ? await claim(set, stages) : true;
  if (succeeded) succeeded = await playStages(run, stages, (actor) => takeTurn(actor, byId));
  else await withhold(actors, "the set's parent could not be written");
  if (succeeded && run.wait) await Promise.all(actors.map((actor) => actor.awaitReady()));
  // What was written in time but never watched has also run out of it.
  if (run.timedOut)
    await Promise.all(actors.filter(({ finished }) => !finished).map((actor) => actor.settle()));
  if (!set || !run.options.prune) return;
  if (succeeded && !actors.some(({ fellShort }) => fellShort)) await prune(run, set, actors);
  else run.warn("Nothing is pruned, because not every object succeeded.");
}

function actorsFor(
  run: Run,
  plan: Planned[][],
  set: ApplySet | undefined,
  byId: Map<string, Applying>,
): Applying[][] {
  const manifests = plan.flat().map(({ manifest }) => manifest);
  const { decorators, innermost, takeOver = false } = run.options;
  const objects = decorators || innermost ? structuredClone(manifests) : manifests;
  const dependedOn = new Set(manifests.flatMap(dependenciesOf).map(({ id }) => id));
  const isNew = (namespace: string | undefined): boolean =>
    namespace !== undefined && byId.get(namespaceId(namespace))?.state === "ready.created";
  return plan.map((stage) => {
    const reader = new Reader(stage);
    return stage.map((planned) => {
      const { manifest, served } = planned;
      const actor = new Applying(run, planned, {
        reader,
        objects,
        membership: set && membership(set.id, takeOver),
        awaited: run.wait || groupKind(manifest) === CRD || dependedOn.has(idOf(manifest)),
        unreachable: () => !served || isNew(manifest.metadata.namespace),
      });
      byId.set(idOf(manifest), actor);
      return actor;
    });
  });
}

function namespaceId(name: string): string {
  return idOf({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
}

/** Writes the set's parent before any member, except the Namespace that the parent needs. */
async function claim(set: ApplySet, stages: Applying[][]): Promise<boolean> {
  const actors = stages.flat();
  const home = actors.find(
    ({ planned }) => idOf(planned.manifest) === namespaceId(set.parent.metadata.namespace ?? ""),
  );
  await home?.settle();
  if (home?.fellShort) return false;
  try {
    await set.claim(actors.filter(({ planned }) => !planned.implied).map(({ planned }) => planned.manifest));
    return true;
  } catch (error) {
    await set.fail("Cannot record the set", error);
    return false;
  }
}

/** Waits for the object's dependencies to be ready, then lets it go ahead. A CRD's turn ends when it is established. */
async function takeTurn(actor: Applying, byId: Map<string, Applying>): Promise<void> {
  const { manifest } = actor.planned;
  for (const dependency of dependenciesOf(manifest).flatMap(({ id }) => byId.get(id) ?? [])) {
    const name = describe(dependency.ref);
    await actor.settle({ blockedBy: { text: `${name} to be ready`, object: keyOf(dependency.ref) } });
    await dependency.awaitReady();
    if (!dependency.state.startsWith("ready.")) return actor.settle({ withheld: `${name} is not ready` });
  }
  await actor.settle({ blockedBy: undefined });
  if (groupKind(manifest) === CRD) await actor.awaitReady();
}
