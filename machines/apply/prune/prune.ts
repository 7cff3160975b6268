import { describeKind, type ApiResource, type KubeObject } from "watchkeeper";
import { hasStatus } from "watchkeeper/kube";
import type { Applying } from "../actors/applying.ts";
import { Deleting, type Doomed } from "../actors/deleting.ts";
import { playStages } from "../actors/stages.ts";
import { inStages } from "../input/order.ts";
import { annotation, CRD, groupKind, idOf, type AnyObject } from "../kinds.ts";
import type { Run } from "../run.ts";
import { PART_OF } from "../write/decorators.ts";
import { RECORDS } from "../write/record.ts";
import type { ApplySet } from "./apply-set.ts";

const KEEP = "watchkeeper.dev/prune";
/** Deleting one of these takes other objects, or data, with it. */
const CASCADING = ["Namespace", CRD, "PersistentVolumeClaim", "PersistentVolume"];

type Found = Pick<Doomed, "object" | "resource">;

/** Deletes in reverse stage order. With `wait`, each stage is gone before the next starts. */
export async function deleteAll(run: Run, doomed: Doomed[], goal: "prune" | "delete"): Promise<Deleting[]> {
  const stages = inStages(doomed, ({ object }) => object)
    .reverse()
    .map((stage) => stage.map((each) => new Deleting(run, each, goal)));
  await playStages(run, stages);
  return stages.flat();
}

/** Deletes the set's members that this run did not apply. */
export async function prune(run: Run, set: ApplySet, applied: Applying[]): Promise<void> {
  const members = applied.filter(({ planned }) => !planned.implied).map(({ planned }) => planned.manifest);
  try {
    const doomed = await leftovers(run, set, applied);
    const actors = await deleteAll(run, retaining(run, set, doomed, applied), "prune");
    if (run.signal.aborted) return;
    await set
      .shrink([...members, ...remaining(actors)])
      .catch((error: unknown) => set.fail("Pruned, but cannot record it", error));
  } catch (error) {
    await set.fail("Prune is withheld", error);
  }
}

/** Deletes every member, then the parent if nothing is left, and last the parent's Namespace if that is a member. */
export async function dissolve(run: Run, set: ApplySet): Promise<void> {
  const { parent, writer } = set;
  const deleteParent = (live: KubeObject | undefined): Promise<Deleting[]> =>
    deleteAll(run, [{ object: parent, resource: writer.resource, find: async () => live }], "delete");
  try {
    if (!(await run.retrying(() => set.read()))) {
      await deleteParent(undefined);
      return;
    }
    await set.claim([]);
    const all = await leftovers(run, set, []);
    const home = all.filter(
      (each) =>
        groupKind(each.object) === "Namespace" &&
        each.object.metadata.name === parent.metadata.namespace &&
        ownReasonToStay(run, each.object) === undefined,
    );
    const others = all.filter((each) => !home.includes(each));
    const left = remaining(await deleteAll(run, retaining(run, set, others, []), "delete"));
    if (run.signal.aborted) return;
    if (left.length > 0) {
      await deleteAll(run, retaining(run, set, home, []), "delete");
      return await set.shrink([...left, ...home.map(({ object }) => object)]);
    }
    const parents = await deleteParent(await run.retrying(() => set.confirm()));
    if (remaining(parents).length === 0) await deleteAll(run, home, "delete");
  } catch (error) {
    await set.fail("The set is not deleted", error);
  }
}

function remaining(actors: Deleting[]): AnyObject[] {
  return actors.filter(({ gone }) => !gone).map(({ doomed }) => doomed.object);
}

/** It throws unless every list succeeds, and the set is still this run's. */
async function leftovers(run: Run, set: ApplySet, applied: Applying[]): Promise<Doomed[]> {
  const seen = new Set(applied.flatMap(({ uid, planned }) => [uid, idOf(planned.manifest)]));
  const namespaces = [set.parent.metadata.namespace, ...set.inventory.namespaces];
  const lists = set.inventory.kinds.flatMap((text) => {
    const [kind = "", ...group] = text.split(".");
    const ref = { kind, group: group.join(".") };
    const found = set.catalog.find(ref);
    if (found.state === "unknown") throw new Error(`cannot list ${describeKind(ref)}: ${found.problem}`);
    if (found.state === "unserved") return [];
    const { resource } = found;
    return (resource.namespaced ? namespaces : [undefined]).map((namespace) => ({ resource, namespace }));
  });
  const members = await Promise.all(
    lists.map(async ({ resource, namespace }) =>
      (await run.retrying(() => run.inSlot(() => membersOf(run, set, resource, namespace))))
        .filter(
          (object) => !seen.has(object.metadata.uid) && !seen.has(idOf(object)) && wasApplied(run, object),
        )
        .map((object) => ({ object, resource, find: async () => object })),
    ),
  );
  // After the lists: a later run claims the parent before it writes any member that they could hold.
  await run.retrying(() => set.confirm());
  return members.flat();
}

async function membersOf(
  run: Run,
  set: ApplySet,
  resource: ApiResource,
  namespace?: string,
): Promise<KubeObject[]> {
  const selection = { resource, namespace, labels: { [PART_OF]: set.id }, metadataOnly: !run.showsDiff };
  const members: KubeObject[] = [];
  try {
    for await (const { items } of run.client.pages(selection, run.signal)) members.push(...items);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
  return members;
}

/** Controllers copy labels, as from a Service to its Endpoints, so the label alone proves nothing. */
function wasApplied(run: Run, object: KubeObject): boolean {
  const { ownerReferences = [], managedFields = [] } = object.metadata;
  if (ownerReferences.some(({ controller }) => controller)) return false;
  return (
    RECORDS.some((key) => annotation(object, key) !== undefined) ||
    managedFields.some(({ manager }) => manager === run.fieldManager)
  );
}

function ownReasonToStay(run: Run, object: AnyObject): string | undefined {
  if (annotation(object, KEEP) === "false") return `it is annotated ${KEEP}: "false"`;
  if (!CASCADING.includes(groupKind(object)) || run.options.allowCascade) return undefined;
  return `deleting a ${object.kind} takes more with it; pass --allow-cascade`;
}

/** Marks what must stay: for its own sake, or because something that stays would go with it. */
function retaining(run: Run, set: ApplySet, doomed: Doomed[], applied: Applying[]): Doomed[] {
  const staying: Found[] = [
    { object: set.parent, resource: set.writer.resource },
    ...applied.map(({ planned, resource }) => ({ object: planned.manifest, resource })),
    ...doomed.filter(({ object }) => ownReasonToStay(run, object) !== undefined),
  ];
  const needed = new Set(
    staying.flatMap(({ object, resource }) => [
      `Namespace ${object.metadata.namespace ?? ""}`,
      `${CRD} ${resource.plural}.${resource.group}`,
    ]),
  );
  return doomed.map((each) => {
    const { object } = each;
    const inUse = needed.has(`${groupKind(object)} ${object.metadata.name}`);
    return { ...each, retained: inUse ? "the set still needs it" : ownReasonToStay(run, object) };
  });
}
