import { dig, listAt } from "../../json/narrow.ts";
import type { Manifest } from "../../kube/objects.ts";
import { eventually } from "../../testing/eventually.ts";
import { channel } from "../shop.ts";
import type { Chapter, Stage } from "../tour.ts";

const { apiVersion } = channel;
const service = { apiVersion: "v1", kind: "Service", name: "billing" };

const subscription = (name: string, subscriber: object): Manifest => ({
  apiVersion,
  kind: "Subscription",
  metadata: { name },
  spec: { channel, subscriber },
});
const billing = subscription("billing", { ref: service });
const audit = subscription("audit", { uri: "http://audit.example.com/events" });

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  const entries = async (): Promise<unknown[]> => listAt(await api.get(channel), "spec", "subscribers");

  await stage.step("Two Subscriptions are created before their channel.", async () => {
    await Promise.all([api.create(billing), api.create(audit)]);
    await stage.expect("subscription", "billing", "pending.awaitingChannel");
  });
  await stage.step(
    "The channel appears. One Subscription names a Service that is still missing.",
    async () => {
      await api.create({ apiVersion, kind: channel.kind, metadata: { name: channel.name }, spec: {} });
      await stage.expect("subscription", "billing", "pending.awaitingSubscriber");
    },
  );
  await stage.step("The Service appears, and the entry is written to the channel.", async () => {
    await api.create({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: service.name },
      spec: { ports: [{ port: 80 }] },
    });
    await stage.expect("subscription", "billing", "pending.awaitingVerdict");
    await stage.expect("subscription", "audit", "pending.awaitingVerdict");
  });
  await stage.step("The channel's own controller, played by this tour, accepts both entries.", async () => {
    const accept = (entry: unknown): object => ({
      uid: dig(entry, "uid"),
      observedGeneration: dig(entry, "generation"),
      ready: "True",
    });
    await api.patchStatus(channel, { subscribers: (await entries()).map(accept) });
    await stage.expect("subscription", "billing", "ready");
  });
  await stage.step(
    "One is deleted while another tool's finalizer holds it. Its entry goes first.",
    async () => {
      const finalizers = (await api.get(audit))?.metadata.finalizers ?? [];
      await api.patch(audit, { metadata: { finalizers: [...finalizers, "example.com/backup"] } });
      await api.delete(audit);
      await stage.expect("subscription", "audit", "finalizing.awaitingOtherFinalizers");
      await eventually(async () => (await entries()).length === 1);
    },
  );
  await stage.step("That tool lets go.", async () => {
    await api.patch(audit, { metadata: { finalizers: null } });
    await stage.expect("subscription", "audit", "deleted");
  });
}

export default {
  title: "Its orders reach billing (subscription)",
  machine: "subscription",
  manifests: ["examples/crds/messaging.yaml"],
  play,
} satisfies Chapter;
