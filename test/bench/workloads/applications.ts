// Applications of one Deployment and nine ConfigMaps, in one namespace.
import { available, CRD, objectsIn } from "../../machines/application/fixtures.ts";
import type { Rig } from "../support/rig.ts";
import { forAll, range, until } from "../support/timing.ts";

const MEMBERS = 10;
const { application, deployment, configMap } = objectsIn("default");

export async function applications({ plane: { api }, wire }: Rig, size: number, moreKinds: string[] = []) {
  await api.install(CRD);
  const counts = new Map<string, string>();
  await wire.follow("/apis/app.k8s.io/v1beta1/applications", ({ metadata, status }) =>
    counts.set(metadata.name, status?.componentsReady),
  );
  await forAll(range(size), async (i) => {
    // Every selector starts with a label that all members have, as Helm's do.
    const labels = { "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": `shop-${i}` };
    const kinds = ["apps/Deployment", "/ConfigMap", ...moreKinds];
    await api.create(application(`shop-${i}`, kinds, { selector: { matchLabels: labels } }));
    await api.create(deployment(`web-${i}`, labels));
    for (const n of range(MEMBERS - 1)) await api.create(configMap(`config-${i}-${n}`, labels));
  });
  const report = (first: number, ready: number) =>
    range(first).every((i) => counts.get(`shop-${i}`) === `${ready}/${MEMBERS}`);

  return {
    converged: () => report(size, MEMBERS),
    /** Takes the first Applications' Deployments down or brings them back, and resolves when they all say so. */
    async setAvailable(first: number, replicas: number) {
      for (const i of range(first)) await api.patchStatus(deployment(`web-${i}`), available(replicas));
      await until(() => report(first, MEMBERS - 1 + replicas), 10);
    },
  };
}
