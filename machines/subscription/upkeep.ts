import { describe, listAt, source, stringAt } from "watchkeeper";
import type { Finding, ObjectKey, Reads, Upkeep } from "watchkeeper";
import { FINALIZER, OLD_FINALIZER } from "./observe.ts";
import { namedChannel } from "./physical-channel.ts";
import { GROUP, SUBSCRIPTION, subscriptions } from "./spec.ts";

const UID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const subscribable = source({
  kind: { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
  labels: { [`${GROUP}/subscribable`]: "true" },
  select: ({ spec }) => ({
    group: stringAt(spec, "group") ?? "",
    kind: stringAt(spec, "names", "kind") ?? "",
  }),
});

const channels = source({
  select: ({ kind, metadata: { namespace, name }, spec }) => ({
    kind,
    namespace,
    name,
    uids: listAt(spec, "subscribers").map((entry) => stringAt(entry, "uid") ?? ""),
  }),
});

export function upkeep(systemNamespace: string): Upkeep {
  return {
    finalizers: {
      names: [FINALIZER, OLD_FINALIZER],
      kinds: [SUBSCRIPTION],
      caution: "A Subscription that is deleted without its finalizer leaves its entry on the channel.",
    },
    rivals: [
      {
        name: "Knative's controller",
        is: ({ namespace, name }) => namespace === systemNamespace && name === "eventing-controller",
        // It idles while we hold its Lease.
        level: "note",
        fix: `Run as the ServiceAccount ${systemNamespace}/eventing-controller: channels' webhooks refuse any other.`,
      },
    ],
    examine: leakedEntries,
  };
}

/** Entries whose Subscription is gone. The daemon cannot tell them from another writer's, so it keeps them. */
function leakedEntries(cluster: Reads): Finding[] {
  const all = cluster.list(subscriptions);
  const living = new Set(all.map(({ self }) => self.uid));
  const named = all.flatMap(({ self, spec }) => namedChannel(cluster, spec.channel, self.namespace));
  const labelled = cluster.attempt(() => cluster.list(subscribable));
  const kinds = [
    { group: GROUP, kind: "InMemoryChannel" },
    ...named,
    ...(Array.isArray(labelled) ? labelled : []),
  ];
  const distinct = new Map(kinds.map(({ group, kind }) => [`${group}/${kind}`, { group, kind }]));
  return [...distinct.values()].flatMap((kind): Finding[] => {
    const found = cluster.attempt(() => cluster.list({ ...channels, kind }));
    if (!Array.isArray(found)) return [{ level: "note", what: `Not checked for leaks: ${found.message}` }];
    return found.flatMap(({ uids, ...channel }) => {
      const leaked = [...uids.entries()].filter(([, uid]) => UID.test(uid) && !living.has(uid));
      return leaked.length > 0 ? [leak({ ...channel, ...kind }, leaked)] : [];
    });
  });
}

/** The patch goes from the end of the list and tests each uid, so it fails if the list has moved. */
function leak(channel: ObjectKey, entries: [index: number, uid: string][]): Finding {
  const patch = entries.toReversed().flatMap(([index, value]) => [
    { op: "test", path: `/spec/subscribers/${index}/uid`, value },
    { op: "remove", path: `/spec/subscribers/${index}` },
  ]);
  const { group, kind, namespace, name } = channel;
  const target = `${kind.toLowerCase()}.${group} ${name}${namespace ? ` -n ${namespace}` : ""}`;
  return {
    level: "problem",
    what: `${describe(channel)} still delivers for Subscriptions that do not exist: ${entries.map(([, uid]) => uid).join(", ")}.`,
    fix: `Unless another program put them there: kubectl patch ${target} --type=json -p '${JSON.stringify(patch)}'`,
  };
}
