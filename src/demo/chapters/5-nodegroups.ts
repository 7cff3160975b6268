import assert from "node:assert/strict";
import { dig, listAt, stringAt } from "../../json/narrow.ts";
import type { Chapter, Stage } from "../tour.ts";

const apiVersion = "deckhouse.io/v1";
const classReference = { kind: "AWSInstanceClass", name: "general" };
const workers = {
  apiVersion,
  kind: "NodeGroup",
  metadata: { name: "workers" },
  spec: {
    nodeType: "CloudEphemeral",
    cloudInstances: { classReference, minPerZone: 0, maxPerZone: 5, zones: ["eu-1a", "eu-1b"] },
  },
};

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  const setZones = (zones: string[]): Promise<unknown> =>
    api.patch(workers, { spec: { cloudInstances: { zones } } });
  async function publishedZones(): Promise<unknown> {
    const output = await api.get({ apiVersion: "v1", kind: "ConfigMap", name: "nodegroup-values" });
    const values: unknown = JSON.parse(stringAt(output, "data", "values.yaml") ?? "{}");
    return dig(listAt(values, "nodeManager", "internal", "nodeGroups")[0], "cloudInstances", "zones");
  }

  await stage.step(
    "A cloud offers three zones. A NodeGroup is created before its instance class.",
    async () => {
      await api.create({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { namespace: "kube-system", name: "d8-node-manager-cloud-provider" },
        stringData: { instanceClassKind: classReference.kind, zones: '["eu-1a","eu-1b","eu-1c"]' },
      });
      await api.create(workers);
      await stage.expect("nodegroup", "workers", "pending.classMissing");
    },
  );
  await stage.step("The class appears, and the group's entry is published for Helm.", async () => {
    const { kind, name } = classReference;
    await api.create({ apiVersion, kind, metadata: { name }, spec: { instanceType: "m5.large" } });
    await stage.expect("nodegroup", "workers", "ready");
  });
  await stage.step(
    "Someone mistypes a third zone. The stored entry stays, so no machine is deleted.",
    async () => {
      await setZones(["eu-1a", "eu-1b", "eu-lc"]);
      await stage.expect("nodegroup", "workers", "pending.unknownZones");
      assert.deepEqual(await publishedZones(), ["eu-1a", "eu-1b"]);
    },
  );
  await stage.step("The typo is mended, and the third zone is published.", async () => {
    await setZones(["eu-1a", "eu-1b", "eu-1c"]);
    await stage.expect("nodegroup", "workers", "ready");
    assert.deepEqual(await publishedZones(), ["eu-1a", "eu-1b", "eu-1c"]);
  });
}

export default {
  title: "It gets more nodes (nodegroup)",
  machine: "nodegroup",
  manifests: ["examples/crds/nodegroups.yaml"],
  play,
} satisfies Chapter;
