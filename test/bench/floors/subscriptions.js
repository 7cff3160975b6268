// Only the writes that Subscriptions need: a finalizer, an entry on the channel, and Ready. It checks nothing, keeps
// nothing and records nothing, and it knows one namespace. It is a yardstick, not a controller.
import { Wire } from "../support/wire.js";
import { worklist } from "./worklist.js";

const ROOT = "/apis/messaging.knative.dev/v1/namespaces/default";
const FINALIZER = "subscriptions.messaging.knative.dev";
/** While several channels are changing, each gathers changes for this long. */
const GATHER_MS = 500;

const wire = new Wire(process.env.KUBECONFIG, "floor");
const [channels, subscriptions, gathering] = [new Map(), new Map(), new Set()];

const advance = worklist(async (name) => {
  const own = subscriptions.get(name);
  if (!own) return;
  const { listed, accepted } = channels.get(own.channel);
  const write = (flag, path, body) => ((own[flag] = true), wire.merge(`${ROOT}/subscriptions/${path}`, body));
  if (own.deleting) {
    if (!own.released && !listed.has(own.uid))
      await write("released", name, { metadata: { finalizers: [] } });
  } else if (!own.held) {
    await write("held", name, { metadata: { finalizers: [FINALIZER] } });
  } else if (!own.ready && accepted.has(own.uid)) {
    await write("ready", `${name}/status`, { status: { conditions: [{ type: "Ready", status: "True" }] } });
  }
});

const publish = worklist(async (name) => {
  const channel = channels.get(name);
  const wanted = [...channel.members].filter(({ held, deleting }) => held && !deleting);
  if (wanted.length === channel.listed.size && wanted.every(({ uid }) => channel.listed.has(uid))) return;
  const subscribers = wanted.map(({ uid, uri }) => ({ uid, generation: 1, subscriberUri: uri }));
  await wire.merge(`${ROOT}/inmemorychannels/${name}`, { spec: { subscribers } });
  channel.listed = uidsOf(subscribers);
  for (const member of channel.members) if (member.deleting) advance(member.name);
});

const uidsOf = (entries = []) => new Set(entries.map(({ uid }) => uid));

function gather(name) {
  if (gathering.has(name)) return;
  gathering.add(name);
  setTimeout(() => gathering.delete(name) && publish(name), gathering.size > 1 ? GATHER_MS : 0);
}

await wire.follow(`${ROOT}/inmemorychannels`, ({ metadata: { name }, spec, status }) => {
  if (!channels.has(name)) channels.set(name, { listed: uidsOf(spec.subscribers), members: new Set() });
  const channel = Object.assign(channels.get(name), { accepted: uidsOf(status?.subscribers) });
  for (const member of channel.members) if (!member.ready) advance(member.name);
});

await wire.follow(`${ROOT}/subscriptions`, ({ metadata, spec, status }, deleted) => {
  const { name, uid, finalizers, deletionTimestamp } = metadata;
  const own = subscriptions.get(name) ?? { name, uid, channel: spec.channel.name, uri: spec.subscriber.uri };
  const { members } = channels.get(own.channel);
  if (deleted) return subscriptions.delete(name) && members.delete(own);
  own.held ||= finalizers !== undefined;
  own.ready ||= status !== undefined;
  own.deleting = deletionTimestamp !== undefined;
  subscriptions.set(name, own);
  members.add(own);
  advance(name);
  if (finalizers && (own.deleting || !own.ready)) gather(own.channel);
});
