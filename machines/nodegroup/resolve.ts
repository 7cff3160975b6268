import { dig, fieldsAt, listAt, stringAt, type Fields, type Reads } from "watchkeeper";
import { capacityOf } from "./capacity.ts";
import { copiedSections, unlessEmpty } from "./entry.ts";
import { updateEpoch } from "./epoch.ts";
import type { Globals } from "./globals/mailbox.ts";
import { compareVersions } from "./globals/version.ts";
import { readCatalog, readClass, type Group, type Provider } from "./inputs.ts";
import { problems, type Problem } from "./problems.ts";
import type { Proposal } from "./publisher/mailbox.ts";
import { defaultZones, unknownZones } from "./zones.ts";

const FIRST_WITH_CONTAINERD = { major: 1, minor: 19 };

/** What the cloud adds to a CloudEphemeral group. */
export interface Placement extends Pick<Proposal, "problem" | "ifLive"> {
  zones?: string[];
  fields?: Fields;
}

/** The cloud's checks, in order. */
export function place({ name, spec }: Group, provider: Provider | undefined, cluster: Reads): Placement {
  if (!provider) return { ifLive: problems.noProvider() };
  const cloud = fieldsAt(spec, "cloudInstances") ?? {};
  const kind = stringAt(cloud, "classReference", "kind") ?? "";
  const className = stringAt(cloud, "classReference", "name") ?? "";
  // Read before the kind is checked, so that nothing is said of any group until a new kind has synced.
  const instanceClass = readClass(provider, className, cluster);
  if (kind !== provider.kind) return { problem: problems.wrongKind(kind, provider.kind) };
  if (!instanceClass) return { problem: problems.classMissing(kind, className) };

  const fromZero = cloud.minPerZone === 0 && Number(cloud.maxPerZone) > 0;
  const nodeCapacity = fromZero
    ? capacityOf(kind, instanceClass.spec, (type) => readCatalog(type, cluster))
    : undefined;
  if (fromZero && !nodeCapacity) return { problem: problems.noCapacity(kind, className) };

  const listed = listAt(cloud, "zones").map(String);
  const unknown = unknownZones(listed, provider.zones, cluster);
  if (unknown.length > 0) return { problem: problems.unknownZones(unknown) };
  const zones = Array.isArray(cloud.zones) ? listed : defaultZones(name, provider.zones, cluster);
  const ifLive = zones.length === 0 ? problems.noZones() : undefined;
  return { zones, ifLive, fields: { instanceClass: instanceClass.spec, nodeCapacity } };
}

/** A group's entry, or its first problem. It sets the deadline at which the entry's epoch moves on. */
export function propose(
  { name, spec, manualRolloutID }: Group,
  globals: Globals | Problem,
  { problem, ifLive, zones, fields }: Placement,
  cluster: Reads,
): Proposal {
  if ("reason" in globals) return { problem: globals };
  if (problem) return { problem };
  const type = runtimeOf(spec, globals);
  if (!type) return { ifLive, problem: problems.criUnsupported() };
  const epoch = updateEpoch(globals.clusterUUID, name, Math.floor(cluster.now / 1000));
  cluster.passed((epoch + 1) * 1000);
  const entry = {
    ...copiedSections(spec, zones),
    ...fields,
    name,
    manualRolloutID,
    cri: { ...fieldsAt(spec, "cri"), type },
    static: spec.nodeType === "Static" ? unlessEmpty(globals.static) : undefined,
    kubernetesVersion: `${globals.version.major}.${globals.version.minor}`,
    updateEpoch: String(epoch),
  };
  return { ifLive, entry };
}

/** `undefined` if Kubernetes is too old for it. */
function runtimeOf(spec: Fields, { defaultCRI, version }: Globals): string | undefined {
  const old = compareVersions(version, FIRST_WITH_CONTAINERD) < 0;
  const type = stringAt(spec, "cri", "type") || defaultCRI || (old ? "Docker" : "Containerd");
  if (type === "Docker" && dig(spec, "cri", "docker", "manage") === false) return "NotManaged";
  return type === "Containerd" && old ? undefined : type;
}
