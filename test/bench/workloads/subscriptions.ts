// Subscriptions on InMemoryChannels, whose own controller is played here: it accepts every entry.
import { packageFile } from "../../../dist/src/package.js";
import { corpusFile, hasCorpus } from "../../support/corpus.ts";
import { worklist } from "../floors/worklist.js";
import type { Rig } from "../support/rig.ts";
import { forAll, range, until } from "../support/timing.ts";
import { ballast, createNamespaces, type Workload } from "./workload.ts";

const apiVersion = "messaging.knative.dev/v1";
const ROOT = `/apis/${apiVersion}`;

const pathOf = (plural: string, { namespace, name }) => `${ROOT}/namespaces/${namespace}/${plural}/${name}`;

/** Knative's own CRDs cost the server more than the schemaless stand-ins. */
function definitions() {
  if (!hasCorpus) return [packageFile("examples/crds/messaging.yaml")];
  return ["subscription", "channel", "in-memory-channel"].map((name) =>
    corpusFile("subscription/crds", `${name}.yaml`),
  );
}

export async function subscriptions(
  rig: Rig,
  size: number,
  { channels = Math.ceil(size / 50), namespaces = 1, bytes = 0 } = {},
): Promise<Workload> {
  const { wire } = rig;
  await rig.plane.api.install(...definitions());
  const namespaceOf = await createNamespaces(rig, namespaces);
  const create = (plural: string, channel: number, object: object) =>
    wire.send("POST", `${ROOT}/namespaces/${namespaceOf(channel)}/${plural}`, { apiVersion, ...object });
  const subscribe = (i: number) =>
    create("subscriptions", i % channels, {
      kind: "Subscription",
      metadata: { name: `sub-${i}`, annotations: ballast(bytes) },
      spec: {
        channel: { apiVersion, kind: "InMemoryChannel", name: `channel-${i % channels}` },
        subscriber: { uri: `http://sub-${i}.example.com` },
      },
    });

  const entries = await playChannels(rig);
  const [paths, ready] = [new Set<string>(), new Set<string>()];
  await wire.follow(`${ROOT}/subscriptions`, ({ metadata, status }, deleted) => {
    paths[deleted ? "delete" : "add"](pathOf("subscriptions", metadata));
    const isReady = status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
    ready[isReady && !deleted ? "add" : "delete"](metadata.name);
  });
  await forAll(range(channels), (i) =>
    create("inmemorychannels", i, { kind: "InMemoryChannel", metadata: { name: `channel-${i}` }, spec: {} }),
  );
  await forAll(range(size), subscribe);

  return {
    converged: () => ready.size >= Math.max(size, paths.size),
    async change(i) {
      await subscribe(size + i);
      await until(() => ready.has(`sub-${size + i}`));
    },
    async storm() {
      await forAll([...paths], (path) => wire.send("DELETE", path));
      await until(() => paths.size === 0);
    },
    leftWrong: entries,
  };
}

/** Gives a function that counts the entries on all channels. */
async function playChannels({ wire }: Rig) {
  const [latest, accepted] = [new Map(), new Map<string, number>()];
  const accept = worklist(async (path: string) => {
    const { metadata, spec } = latest.get(path);
    if (accepted.get(path) === metadata.generation) return;
    accepted.set(path, metadata.generation);
    const subscribers = (spec.subscribers ?? []).map(({ uid, generation }) => ({
      uid,
      observedGeneration: generation,
      ready: "True",
    }));
    const address = { url: `http://${metadata.name}.example.com` };
    await wire.merge(`${path}/status`, {
      status: { observedGeneration: metadata.generation, address, subscribers },
    });
  });
  await wire.follow(`${ROOT}/inmemorychannels`, (channel) => {
    const path = pathOf("inmemorychannels", channel.metadata);
    latest.set(path, channel);
    accept(path);
  });
  return () => [...latest.values()].reduce((sum, { spec }) => sum + (spec.subscribers?.length ?? 0), 0);
}
