// The objects that more than one chapter of the tour plays with.
import { dig, listAt } from "../json/narrow.ts";
import type { Manifest, Ref } from "../kube/objects.ts";
import type { TestApi } from "../testing/api.ts";

const MESSAGING = "messaging.knative.dev/v1";

export const route: Ref = { apiVersion: "networking.istio.io/v1beta1", kind: "VirtualService", name: "shop" };
export const routemap: Ref = { apiVersion: "v1", kind: "ConfigMap", name: "shop" };
export const blue: Ref = { apiVersion: "apps/v1", kind: "Deployment", name: "shop-blue" };
export const green: Ref = { ...blue, name: "shop-green" };
export const channel: Ref = { apiVersion: MESSAGING, kind: "InMemoryChannel", name: "orders" };
export const billing: Ref = { apiVersion: MESSAGING, kind: "Subscription", name: "billing" };

export function setAvailable(api: TestApi, version: Ref, status: "True" | "False"): Promise<unknown> {
  return api.patchStatus(version, { conditions: [{ type: "Available", status }] });
}

/** Reports a one-replica Deployment as rolled out, with that many available. */
export function setReplicas(api: TestApi, deployment: Manifest, available: 0 | 1): Promise<unknown> {
  return api.patchStatus(deployment, {
    observedGeneration: 1,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: available,
    availableReplicas: available,
  });
}

/** `90/10` */
export async function routeWeights(api: TestApi): Promise<string> {
  const [http] = listAt(await api.get(route), "spec", "http");
  return listAt(http, "route")
    .map((destination) => dig(destination, "weight"))
    .join("/");
}
