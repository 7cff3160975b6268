import {
  describe,
  keyText,
  Unknown,
  type Cluster,
  type Meta,
  type ObjectKey,
  type Observed,
} from "watchkeeper";
import { z } from "zod";
import { channelMailbox, type Answer } from "./channel/mailbox.ts";
import { accountName, observeIdentity, type Identity } from "./identity.ts";
import { featuresIn } from "./knative.ts";
import { channelsHolding, namedChannel, siblingsHolding } from "./physical-channel.ts";
import { resolve, type Resolution } from "./resolve.ts";
import type { Status, Subscription } from "./spec.ts";

export const FINALIZER = "subscriptions.messaging.knative.dev";
/** The name that Knative used before v1. */
export const OLD_FINALIZER = "subscription-controller";

export const memorySchema = z.object({
  /** Every channel that may hold this Subscription's entry. */
  channels: z.array(
    z.object({ group: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() }),
  ),
});
export type Memory = z.infer<typeof memorySchema>;

export interface Settings {
  systemNamespace: string;
  clusterDomain: string;
}

/** Each part is present only if the steps before it have succeeded. */
export interface Observation {
  self: Meta;
  status: Status;
  identity?: Identity;
  /** Why the ServiceAccount cannot be put right. */
  identityFailure?: string;
  resolution?: Resolution;
  /** The channel whose actor has the next word: one that must drop the entry, or else the one that must hold it. */
  channel?: { key?: ObjectKey; leaving: boolean; answer?: Answer };
}

export function observe(
  subscription: Subscription,
  cluster: Cluster,
  memory: Memory,
  settings: Settings,
): Observed<Observation, Memory> {
  const { self, status } = subscription;
  if (self.deleting) return observeDeletion(subscription, cluster, memory);
  const keepEntry = (observation: Observation): Observed<Observation, Memory> => {
    for (const key of memory.channels) cluster.ask(channelMailbox, key, "keep");
    return { observation };
  };

  const { oidc, crossNamespace } = featuresIn(cluster, settings.systemNamespace);
  if (!self.finalizers.includes(FINALIZER)) return keepEntry({ self, status });

  const identity = observeIdentity(cluster, subscription, oidc);
  if (identity.state !== "off" && identity.state !== "present") {
    const failure =
      "message" in identity ? identity : cluster.failures.find(({ name }) => name === "ensureIdentity");
    return keepEntry({ self, status, identity, identityFailure: failure?.message });
  }

  const resolution = resolve(cluster, subscription, { crossNamespace, ...settings });
  if (resolution.failed) return keepEntry({ self, status, identity, resolution });

  const key = resolution.channel;
  const isOther = (other: ObjectKey): boolean => keyText(other) !== keyText(key);
  const isNew = memory.channels.every(isOther);
  const others = distinct([...memory.channels, ...(isNew ? channelsHolding(cluster, self.uid) : [])]).filter(
    isOther,
  );
  const holding = leave(cluster, others);
  const entry = {
    auth: oidc ? { serviceAccountName: accountName(self.name) } : undefined,
    ...resolution.entry,
  };
  const answer = cluster.ask(channelMailbox, key, holding.length > 0 ? "keep" : entry);
  return {
    observation: {
      self,
      status,
      identity,
      resolution,
      channel: holding[0] ?? { key, leaving: false, answer },
    },
    memory: { channels: [...holding.map((other) => other.key), key] },
  };
}

/** Needs neither a valid spec nor a live channel. */
function observeDeletion(
  { self, spec, status }: Subscription,
  cluster: Cluster,
  memory: Memory,
): Observed<Observation, Memory> {
  // It may have been moved from a channel of the same kind, which a daemon that has just started does not yet watch.
  const named = cluster.attempt(() =>
    namedChannel(cluster, spec.channel, self.namespace).flatMap((key) => [
      key,
      ...siblingsHolding(cluster, key, self.uid),
    ]),
  );
  const channels = distinct([
    ...memory.channels,
    ...(named instanceof Unknown ? [] : named),
    ...channelsHolding(cluster, self.uid),
  ]);
  const [holding] = leave(cluster, channels);
  const unreadable =
    named instanceof Unknown
      ? ({ leaving: true, answer: { state: "failed", message: named.message } } as const)
      : undefined;
  return { observation: { self, status, channel: unreadable ?? holding }, memory: { channels } };
}

/** Asks channels to drop the entry, and gives those that have not yet, failing ones first. */
function leave(
  cluster: Cluster,
  channels: ObjectKey[],
): { key: ObjectKey; leaving: true; answer?: Answer }[] {
  return channels
    .map((key) => ({ key, leaving: true as const, answer: cluster.ask(channelMailbox, key, "remove") }))
    .filter(({ answer }) => answer?.state !== "removed")
    .sort((a, b) => Number(!a.answer) - Number(!b.answer));
}

function distinct(keys: ObjectKey[]): ObjectKey[] {
  return [...new Map(keys.map((key) => [keyText(key), key])).values()];
}

export function channelName({ channel }: Observation): string {
  return channel?.key ? describe(channel.key) : "the channel";
}
