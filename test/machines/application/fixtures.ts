import { fileURLToPath } from "node:url";
import { conditionsOf } from "../../../src/index.ts";
import { packageFile } from "../../../src/package.ts";
import type { TestApi } from "../../../src/testing/index.ts";

export const CRD = packageFile("deploy/crds/application.yaml");
export const VALUE = "kappnav.status.value";
export const recorded = (path: string) => fileURLToPath(new URL(`recorded/${path}`, import.meta.url));

/** Builders for the objects of one namespace. An Application selects `in: <its name>`; kinds are `group/Kind`. */
export function objectsIn(namespace: string) {
  const of =
    (apiVersion, kind, body = {}) =>
    (name, labels = {}, metadata = {}) => ({
      apiVersion,
      kind,
      metadata: { namespace, name, labels, ...metadata },
      ...body,
    });
  const pods = { run: "x" };
  const workload = {
    spec: {
      selector: { matchLabels: pods },
      template: {
        metadata: { labels: pods },
        spec: { containers: [{ name: "main", image: "example.com/x" }] },
      },
    },
  };
  return {
    of,
    service: of("v1", "Service", { spec: { ports: [{ port: 80 }] } }),
    configMap: of("v1", "ConfigMap"),
    deployment: of("apps/v1", "Deployment", { ...workload, status: available(1) }),
    statefulSet: of("apps/v1", "StatefulSet", workload),
    kappnavConfig: (data = {}) => of("v1", "ConfigMap", { data })("kappnav-config"),
    application: (
      name,
      kinds: string[],
      { labels = {}, annotations = {}, ...spec }: Record<string, unknown> = {},
    ) =>
      of("app.k8s.io/v1beta1", "Application", {
        spec: {
          selector: { matchLabels: { in: name } },
          componentKinds: kinds.map((kind) => ({ group: kind.split("/")[0], kind: kind.split("/")[1] })),
          ...spec,
        },
      })(name, labels, { annotations }),
  };
}

export function available(count: number, observedGeneration = 1) {
  return {
    observedGeneration,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: count,
    availableReplicas: count,
  };
}

/** What an Application says of itself, with each condition as `status/reason`. */
export async function reportOf(api: TestApi, application) {
  const object = await api.get(application);
  const status = Object(object?.status);
  const conditions = conditionsOf(status);
  return {
    value: object?.metadata.annotations?.[VALUE],
    count: status.componentsReady,
    members: (status.components ?? []).map(({ name }) => name),
    messages: conditions.map(({ message }) => message).join(" "),
    Notice: undefined,
    ...Object.fromEntries(conditions.map(({ type, status, reason }) => [type, `${status}/${reason}`])),
  };
}

export async function ownersOf(api: TestApi, member) {
  const object = await api.get(member);
  return object && (object.metadata.ownerReferences ?? []).map(({ name }) => name);
}

export async function createAll(api: TestApi, ...manifests) {
  const created = [];
  for (const manifest of manifests) created.push(await api.create(manifest));
  return created;
}
