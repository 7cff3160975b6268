import assert from "node:assert/strict";
import subscription from "../../machines/subscription/index.ts";
import type { Scenario } from "watchkeeper/testing";
import {
  acknowledge,
  apiVersion,
  channelIn,
  OWN_CRDS,
  subscriptionIn,
} from "../machines/subscription/fixtures.ts";

const [NAMES, CHANNELS] = [
  ["a", "b", "c"],
  ["ch", "other"],
];
const FOREIGN = { uid: "foreign", generation: 1, subscriberUri: "http://foreign.example.com" };
const HOLD = "example.com/hold";

const named = (name: string) => subscriptionIn("default", name);
const channel = (name: string) => channelIn("default", name, { subscribers: [FOREIGN] });
const service = { apiVersion: "v1", kind: "Service", metadata: { name: "sink" } };
const sink = { ref: { apiVersion: "v1", kind: "Service", name: "sink" } };
const resolves = (object) =>
  object.status?.conditions?.some(({ type, status }) => type === "ReferencesResolved" && status === "True");

export default (): Scenario => ({
  machines: [subscription],
  install: [OWN_CRDS],
  async setUp({ api }) {
    for (const object of [service, ...CHANNELS.map(channel), ...NAMES.map(named)]) await api.create(object);
  },
  edits: {
    "toggle a Subscription": ({ toggle, pick }) => toggle(named(pick(NAMES))),
    async "replace a Subscription"({ api, pick }) {
      const object = named(pick(NAMES));
      await api.delete(object);
      await api.create(object);
    },
    "toggle a channel": ({ toggle, pick }) => toggle(channel(pick(CHANNELS))),
    "toggle the Service": ({ toggle }) => toggle(service),
    "change a subscriber": ({ api, pick }) => {
      const subscriber = pick([
        { uri: "http://x.example.com" },
        { uri: "http://y.example.com" },
        sink,
        { uri: "/no-host" },
      ]);
      return api.patch(named(pick(NAMES)), { spec: { subscriber: { ref: null, uri: null, ...subscriber } } });
    },
    "change delivery": ({ api, pick }) =>
      api.patch(pick([...NAMES.map(named), ...CHANNELS.map(channel)]), {
        spec: { delivery: pick([null, { retry: 1 }, { retry: 5 }]) },
      }),
    "move a Subscription": ({ api, pick }) =>
      api.patch(named(pick(NAMES)), { spec: { channel: { apiVersion, name: pick(CHANNELS) } } }),
    "wipe a channel's entries": ({ api, pick }) =>
      api.patch(channel(pick(CHANNELS)), { spec: { subscribers: [FOREIGN] } }),
    async "toggle another finalizer"({ api, pick }) {
      const object = await api.get(named(pick(NAMES)));
      if (!object) return;
      const { finalizers = [], deletionTimestamp } = object.metadata;
      const others = finalizers.filter((name) => name !== HOLD);
      const hold = !finalizers.includes(HOLD) && !deletionTimestamp;
      await api.patch(object, { metadata: { finalizers: hold ? [...others, HOLD] : others } });
    },
  },
  async react(api) {
    for (const object of await api.list(channel(""))) await acknowledge(api, object);
  },
  invariant(_, after) {
    if (after?.kind === "InMemoryChannel") assert.deepEqual(after.spec.subscribers[0], FOREIGN);
  },
  // One that does not resolve keeps its last good entry, and what its status said of it.
  comparable(object, all) {
    const kept = all.filter(
      (one) => one.kind === "Subscription" && !one.metadata.deletionTimestamp && !resolves(one),
    );
    const isKept = (uid) => kept.some(({ metadata }) => metadata.uid === uid);
    if (object.kind === "InMemoryChannel")
      return object.spec.subscribers
        .filter(({ uid }) => !isKept(uid))
        .sort((a, b) => a.uid.localeCompare(b.uid));
    object.metadata.finalizers?.sort();
    if (object.metadata.deletionTimestamp) object.status = undefined;
    if (isKept(object.metadata.uid))
      object.status = object.status.conditions.find(({ type }) => type === "ReferencesResolved");
    return object;
  },
});
