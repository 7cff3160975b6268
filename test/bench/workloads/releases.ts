// The routemaps of Iter8's release chart, from the corpus: one release to a namespace, each kind of release in turn.
import { readdirSync, readFileSync } from "node:fs";
import { readYaml } from "../../../dist/src/kube/yaml.js";
import { corpusFile } from "../../support/corpus.ts";
import type { Rig } from "../support/rig.ts";
import { forAll, range } from "../support/timing.ts";
import { createNamespaces } from "./workload.ts";

const conditions = ["Available", "Ready"].map((type) => ({ type, status: "True" }));

export async function releases(rig: Rig, size: number) {
  const { api } = rig.plane;
  await api.install(corpusFile("routemap/crds.yaml"));
  const namespaceOf = await createNamespaces(rig, size);
  const texts = readdirSync(corpusFile("routemap/releases")).map((name) =>
    readFileSync(corpusFile("routemap/releases", name, "manifests.yaml"), "utf8"),
  );
  await forAll(range(size), async (i) => {
    const namespace = namespaceOf(i);
    const text = texts[i % texts.length].replaceAll("namespace: default", `namespace: ${namespace}`);
    for (const { value } of readYaml(text, "a release")) {
      const object = { ...Object(value), metadata: { ...Object(value).metadata, namespace } };
      if (["Deployment", "InferenceService"].includes(object.kind)) object.status = { conditions };
      // The local server has only so many addresses to give.
      if (object.kind === "Service" && object.spec.type !== "ExternalName") object.spec.clusterIP = "None";
      await api.create(object);
    }
  });

  const ready = new Set<string>();
  await rig.wire.follow("/api/v1/configmaps", ({ metadata: { namespace, annotations } }) => {
    if (annotations?.["watchkeeper.dev/status"]?.includes('"state":"ready"')) ready.add(namespace);
  });
  return { converged: () => ready.size === size };
}
