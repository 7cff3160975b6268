// oxlint-disable-next-line typescript/no-explicit-any -- manifests and recorded cases have no types
export type Json = any;

export const object = (apiVersion: string, kind: string, name: string, rest: Json = {}): Json => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...rest.metadata },
});
export const configMap = (name: string, data: Json = {}, metadata?: Json) =>
  object("v1", "ConfigMap", name, { data, metadata });
export const secret = (name: string, stringData: Json, metadata?: Json) =>
  object("v1", "Secret", name, { stringData, metadata });
export const namespaceNamed = (name: string) => object("v1", "Namespace", name);
export const widget = (name: string, spec: Json = {}, metadata?: Json) =>
  object("example.com/v1", "Widget", name, { spec, metadata });
export const deployment = (name: string, metadata?: Json, image = "app:1") =>
  object("apps/v1", "Deployment", name, {
    metadata,
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: "app", image }] } },
    },
  });
export const cronJob = (name: string, schedule = "0 3 * * *") =>
  object("batch/v1", "CronJob", name, {
    metadata: { annotations: { "mia-platform.eu/autocreate": "true" } },
    spec: {
      schedule,
      jobTemplate: {
        metadata: { labels: { a: "1" }, annotations: { b: "2" } },
        spec: {
          template: { spec: { restartPolicy: "Never", containers: [{ name: "app", image: "app:1" }] } },
        },
      },
    },
  });
export const definition = (kind: string, group: string, names: Json = {}, description?: string) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s`, ...names },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: { type: "object", description, "x-kubernetes-preserve-unknown-fields": true },
          },
        },
      ],
    },
  });
