import {
  describe,
  keyOf,
  sameJson,
  stringAt,
  Unknown,
  type Cluster,
  type ObjectKey,
  type Observed,
  type Reads,
} from "watchkeeper";
import { z } from "zod";
import { SYSTEM } from "../inputs.ts";
import type { Addresses } from "../observe.ts";
import type { Problem } from "../problems.ts";
import { readOutput } from "../publisher/output.ts";
import { globalsMailbox, type Globals } from "./mailbox.ts";
import {
  apiServerVersions,
  fallbacks,
  lastValuesSchema,
  overrides,
  systemNamespace,
  UNPARSABLE,
  type LastValues,
} from "./sources.ts";
import { nodeVersion } from "./version.ts";

const VERSION_EVERY_MS = 60_000;

export const memorySchema = z.object({
  last: lastValuesSchema,
  /** `last`, from before a failover. The output may know better, so it counts only where that says nothing. */
  earlier: lastValuesSchema.optional(),
  /** The last answer of `GET /version`. */
  server: z.object({ version: z.string(), at: z.number() }).optional(),
});
type Memory = z.infer<typeof memorySchema>;

export interface Observation {
  /** The state file is from a run that was configured with another ConfigMap. */
  superseded?: boolean;
  /** Why a source cannot be read. */
  unsynced?: string;
  /** `/version` is wanted, and its last answer is missing or old. */
  versionDue?: boolean;
  values?: Globals | Problem;
  /** Where the fault is, in a ConfigMap that cannot be parsed. */
  detail?: string;
}

type Found = Observation & { last?: LastValues };

export function observe(
  key: ObjectKey,
  cluster: Cluster,
  memory: Memory,
  addresses: Addresses,
): Observed<Observation, Memory> {
  if (!sameJson(key, addresses.globals)) return { observation: { superseded: true } };
  const [version] = cluster.outcomes.flatMap((outcome) =>
    outcome.result === "done" ? [stringAt(outcome.value, "gitVersion") ?? ""] : [],
  );
  const server = version === undefined ? memory.server : { version, at: cluster.now };
  const found = cluster.attempt(() => gather(cluster, { ...memory, server }, addresses));
  const { last = memory.last, ...observation }: Found =
    found instanceof Unknown ? { unsynced: found.message } : found;
  const answer = observation.values && { values: observation.values, last };
  if (answer) for (const request of cluster.requests(globalsMailbox)) cluster.answer(request, answer);
  return { observation, memory: { ...memory, server, last } };
}

/** Each value falls back by itself, and a fallback that is not needed is not read. */
function gather(
  cluster: Reads,
  { server, last: remembered, earlier }: Memory,
  { globals, output }: Addresses,
): Found {
  const given = cluster.get({ ...overrides, namespace: globals.namespace, name: globals.name }, globals);
  if (typeof given === "string") return { values: cannotParse(globals), detail: given };
  const last = { ...remembered };
  const unparsable: ObjectKey[] = [];

  function fallback<Key extends keyof LastValues>(key: Key): LastValues[Key] {
    const { ref } = fallbacks[key];
    const found = cluster.get<LastValues[Key] | typeof UNPARSABLE>(fallbacks[key], ref);
    if (found === UNPARSABLE) unparsable.push(keyOf(ref));
    return (last[key] = found ?? last[key] ?? savedValues(cluster, output)[key] ?? earlier?.[key]);
  }

  const discovery = given?.global?.discovery;
  const clusterConfiguration = given?.global?.clusterConfiguration ?? fallback("clusterConfiguration");
  const clusterUUID =
    discovery?.clusterUUID ?? fallback("clusterUUID") ?? cluster.get(systemNamespace, { name: SYSTEM }) ?? "";
  const statics = given?.nodeManager?.internal?.static ?? fallback("static") ?? { internalNetworkCIDRs: [] };
  if (unparsable[0]) return { last, values: cannotParse(unparsable[0]) };

  const discovering = discovery?.kubernetesVersion === undefined && !discovery?.kubernetesVersions;
  if (discovering && !server) return { last, versionDue: true };
  const polled = discovering ? server : undefined;
  const version = nodeVersion({
    discovered: discovery?.kubernetesVersion,
    configured: clusterConfiguration?.kubernetesVersion,
    apiServers: polled
      ? [polled.version, ...cluster.list(apiServerVersions).filter(Boolean)]
      : (discovery?.kubernetesVersions ?? []),
  });
  const values: Globals | Problem =
    typeof version === "string"
      ? { reason: "badGlobals", message: version, blocker: globals }
      : { clusterUUID, version, defaultCRI: clusterConfiguration?.defaultCRI, static: statics };
  return { last, values, versionDue: polled && cluster.passed(polled.at + VERSION_EVERY_MS) };
}

function savedValues(cluster: Reads, output: ObjectKey): LastValues {
  const { state, problem } = readOutput(cluster, output) ?? {};
  if (problem) throw new Unknown(`Cannot read ${describe(output)}: ${problem}`, true);
  return state?.last ?? {};
}

function cannotParse(blocker: ObjectKey): Problem {
  return { reason: "badGlobals", message: `Cannot parse ${describe(blocker)}.`, blocker };
}
