import {
  conditionsOf,
  describe,
  fieldsAt,
  groupVersion,
  isDnsName,
  isNamespace,
  listAt,
  source,
  stringAt,
} from "watchkeeper";
import type { ObjectKey, Reads } from "watchkeeper";
import type { Address } from "./destination.ts";
import { lookUp, Problem } from "./lookup.ts";
import { GROUP, referenceOf, retriesOf, type Reference, type Retries } from "./spec.ts";

/** What a Subscription takes from its channel. The entries are left out, or every sibling's change would wake it. */
export interface PhysicalChannel {
  key: ObjectKey;
  retries: Retries;
  /** Present if the channel has a dead-letter sink; its `uri` is empty until the channel has resolved it. */
  deadLetterSink?: Address;
}

const channels = source({
  select: ({ apiVersion, kind, metadata: { namespace, name }, spec, status }): PhysicalChannel => ({
    key: { group: groupVersion(apiVersion).group, kind, namespace, name },
    retries: retriesOf(fieldsAt(spec, "delivery")),
    deadLetterSink: fieldsAt(spec, "delivery", "deadLetterSink") && {
      uri: stringAt(status, "deadLetterSinkUri") ?? "",
      CACerts: stringAt(status, "deadLetterSinkCACerts") || undefined,
      audience: stringAt(status, "deadLetterSinkAudience") || undefined,
    },
  }),
  index: ({ spec }) => listAt(spec, "subscribers").flatMap((entry) => stringAt(entry, "uid") ?? []),
});

const wrappers = source({
  kind: { group: GROUP, kind: "Channel" },
  select: ({ metadata, spec, status }) => ({
    ready: conditionsOf(status).some(({ type, status }) => type === "Ready" && status === "True"),
    backing: referenceOf(fieldsAt(status, "channel")),
    template: { ...referenceOf(fieldsAt(spec, "channelTemplate")), name: metadata.name },
  }),
});

function groupOf({ apiVersion, group }: Reference): string | undefined {
  return apiVersion ? groupVersion(apiVersion).group : group;
}

function isWrapper(ref: Reference): boolean {
  return ref.kind === "Channel" && groupOf(ref) === GROUP;
}

/** The channel that holds the entries. A `Channel` is only a wrapper, and must be Ready to name one. */
export function resolveChannel(
  cluster: Reads,
  ref: Reference,
  namespace: string | undefined,
): PhysicalChannel | Problem {
  if (isWrapper(ref)) {
    const wrapper = lookUp(cluster, wrappers, ref, namespace);
    if (wrapper instanceof Problem) return wrapper;
    const { key, value } = wrapper;
    if (!value.ready) return new Problem(`${describe(key)} is not Ready`, key);
    if (!value.backing?.name || !value.backing.kind)
      return new Problem(`${describe(key)} has no status.channel`, key);
    ref = { ...value.backing, namespace: key.namespace };
  }
  const channel = lookUp(cluster, channels, ref, namespace);
  return channel instanceof Problem ? channel : channel.value;
}

/** The channel that a spec means, at any version and whether Ready or not. A ref that names nothing gives none. */
export function namedChannel(
  cluster: Reads,
  ref: Reference | undefined,
  own: string | undefined,
): ObjectKey[] {
  const namespace = ref?.namespace ?? own;
  if (ref?.name && isWrapper(ref)) {
    const wrapper = cluster.get(wrappers, { namespace, name: ref.name });
    ref = wrapper?.backing?.name ? wrapper.backing : wrapper?.template;
  }
  const [group, kind, name] = [ref && groupOf(ref), ref?.kind, ref?.name];
  if (group === undefined || !kind || !name || !isDnsName(name) || !isNamespace(namespace ?? "")) return [];
  const resource = cluster.served({ group, kind });
  return resource ? [{ group, kind, namespace: resource.namespaced ? namespace : undefined, name }] : [];
}

/** The channels, of the kinds that are being watched, that have an entry for a Subscription. */
export function channelsHolding(cluster: Reads, uid: string): ObjectKey[] {
  return cluster.search(channels, uid).map(({ key }) => key);
}

/** The same among the channels of one kind, whether that is being watched or not. */
export function siblingsHolding(cluster: Reads, { group, kind }: ObjectKey, uid: string): ObjectKey[] {
  return cluster.list({ ...channels, kind: { group, kind } }, { key: uid }).map(({ key }) => key);
}
