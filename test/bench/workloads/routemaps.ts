// Routemaps of two Deployments and one VirtualService. The Deployment controller is played here.
import { packageFile } from "../../../dist/src/package.js";
import type { Rig } from "../support/rig.ts";
import { forAll, range, until } from "../support/timing.ts";
import { ballast, createNamespaces, type Workload } from "./workload.ts";

const LABELS = { "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" };

const template = (name: string) => `apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  name: ${name}
spec:
  hosts:
  - ${name}
  http:
  - route:
    - destination:
        host: ${name}-0
      weight: {{ index .Weights 0 }}
    - destination:
        host: ${name}-1
      weight: {{ index .Weights 1 }}
`;

export function deploymentStatus(available: boolean) {
  const count = Number(available);
  return {
    // Ahead of any generation, so that a finalizer does not make the status look old.
    observedGeneration: 1000,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: count,
    availableReplicas: count,
    conditions: [{ type: "Available", status: available ? "True" : "False" }],
  };
}

function deployment(name: string, bytes: number) {
  const containers = [{ name: "app", image: "example.com/app:1" }];
  return {
    metadata: { name, labels: { "iter8.tools/watch": "true" }, annotations: ballast(bytes) },
    spec: {
      selector: { matchLabels: { name } },
      template: { metadata: { labels: { name } }, spec: { containers } },
    },
  };
}

function routemap(name: string) {
  const versions = range(2).map((n) => ({
    weight: 50,
    resources: [{ gvrShort: "deploy", name: `${name}-${n}` }],
  }));
  const routingTemplates = { split: { gvrShort: "vs", template: template(name) } };
  return {
    metadata: { name, labels: LABELS },
    data: { strSpec: JSON.stringify({ versions, routingTemplates }) },
  };
}

export async function routemaps(
  rig: Rig,
  size: number,
  { namespaces = 1, bytes = 0 } = {},
): Promise<Workload> {
  const { wire } = rig;
  await rig.plane.api.install(packageFile("examples/crds/routing.yaml"));
  const namespaceOf = await createNamespaces(rig, namespaces);
  const deployments = (i: number) => `/apis/apps/v1/namespaces/${namespaceOf(i)}/deployments`;
  const report = (i: number, version: number, available: boolean) =>
    wire.merge(`${deployments(i)}/app-${i}-${version}/status`, { status: deploymentStatus(available) });

  const [even, drained] = [new Set<string>(), new Set<string>()];
  await wire.follow("/apis/networking.istio.io/v1beta1/virtualservices", ({ metadata: { name }, spec }) => {
    const split = spec.http[0].route.map(({ weight }) => weight).join("/");
    even[split === "50/50" ? "add" : "delete"](name);
    drained[split === "50/0" ? "add" : "delete"](name);
  });
  await forAll(range(size), async (i) => {
    for (const version of range(2)) {
      await wire.send("POST", deployments(i), deployment(`app-${i}-${version}`, bytes));
      await report(i, version, true);
    }
    await wire.send("POST", `/api/v1/namespaces/${namespaceOf(i)}/configmaps`, routemap(`app-${i}`));
  });

  return {
    converged: () => even.size === size,
    async change(i) {
      await report(i, 1, false);
      await until(() => drained.has(`app-${i}`), 1);
    },
    async storm() {
      await forAll(range(size), (i) => report(i, 1, false));
      await until(() => drained.size === size);
    },
    leftWrong: () => size - drained.size,
  };
}
