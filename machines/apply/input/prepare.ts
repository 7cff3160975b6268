import { groupVersion, isNamespace, messageOf, UserError } from "watchkeeper";
import { discover, hasStatus, type Catalog } from "watchkeeper/kube";
import { idOf } from "../kinds.ts";
import { ApplySet, parentOf } from "../prune/apply-set.ts";
import type { Run } from "../run.ts";
import { check, InputError, type Checked, type Input } from "./check.ts";
import { inStages } from "./order.ts";
import { plan, type Planned } from "./plan.ts";

export interface Prepared {
  stages: Planned[][];
  set: ApplySet | undefined;
}

/** Everything that comes before the first write. It throws a `UserError` that lists all that is wrong. */
export async function prepare(run: Run, input: Input, deleting: boolean): Promise<Prepared> {
  const { options, namespace } = run;
  if (options.prune && options.applySet === undefined) throw new UserError("--prune needs --applyset.");
  if (options.forceConflicts && !options.serverSide)
    throw new UserError("--force-conflicts needs --server-side.");
  if (!isNamespace(namespace)) throw new UserError(`"${namespace}" is not a valid namespace.`);
  const parent = options.applySet === undefined ? undefined : parentOf(options.applySet, namespace);
  const problems = [...input.problems, ...(options.prune ? input.gaps : [])];
  const checked = check(input, problems);
  if (problems.length === 0 && checked.length === 0 && !(deleting && parent))
    problems.push("There are no objects.");
  if (problems.length > 0 && checked.length === 0) throw new InputError(problems);

  try {
    const catalog = await discoverFor(run, checked);
    const scope = { catalog, namespace, namespaceIsExplicit: options.namespace !== undefined, deleting };
    const planned = plan(checked, scope, problems);
    const refuse = ({ source }: Planned, problem: string): void =>
      void problems.push(`${source}: ${problem}`);
    for (const each of planned)
      if (parent && idOf(each.manifest) === idOf(parent))
        refuse(each, "the set's parent cannot be its member");
    if (options.ensureNamespace && !deleting)
      planned.unshift(...(await missingNamespace(run, catalog, planned)));
    const stages = inStages(planned, ({ manifest }) => manifest, deleting ? undefined : refuse);
    if (problems.length > 0) throw new InputError(problems);
    const set = parent && new ApplySet(run, parent, catalog);
    if (set) await run.retrying(() => set.read());
    return { stages, set };
  } catch (error) {
    if (error instanceof UserError) throw error;
    const cure = hasStatus(error, 0, 401)
      ? ". Check --kubeconfig and --context, and that you are logged in."
      : "";
    throw new InputError([...problems, `Cannot use the cluster: ${messageOf(error)}${cure}`]);
  }
}

function discoverFor(run: Run, checked: Checked[]): Promise<Catalog> {
  const groups = new Set(["", ...checked.map(({ manifest }) => groupVersion(manifest.apiVersion).group)]);
  // A set's old members may be of any group.
  const needed = (group: string): boolean => run.options.applySet !== undefined || groups.has(group);
  let silences = 0;
  // A server that has never answered is more likely the wrong one than busy.
  return run.retrying(
    () => discover(run.client, needed),
    ({ status }) => status === 0 && ++silences > 1,
  );
}

async function missingNamespace(run: Run, catalog: Catalog, planned: Planned[]): Promise<Planned[]> {
  const manifest = { apiVersion: "v1", kind: "Namespace", metadata: { name: run.namespace } };
  const found = catalog.find(manifest);
  if (found.state !== "served" || planned.some((each) => idOf(each.manifest) === idOf(manifest))) return [];
  try {
    const live = await run.retrying(() => run.client.get(found.resource, undefined, run.namespace));
    return live ? [] : [{ manifest, resource: found.resource, served: true, implied: true }];
  } catch (error) {
    if (hasStatus(error, 403)) return [];
    throw error;
  }
}
