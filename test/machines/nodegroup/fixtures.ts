import { packageFile } from "../../../src/package.ts";
import type { TestApi } from "../../../src/testing/index.ts";

export const OWN_CRDS = packageFile("examples/crds/nodegroups.yaml");
export const MACHINES_NAMESPACE = "d8-cloud-instance-manager";
export const STORED = " Earlier stored version of NG is in use now!";
export const UUID = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa";

const apiVersion = "deckhouse.io/v1";
export const GROUP_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  name: "nodegroups.deckhouse.io",
};

export const configMap = (name: string, data: object = {}, namespace = "default") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace, name },
  data,
});
export const secret = (name: string, stringData: object = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { namespace: "kube-system", name },
  stringData,
});

export const provider = (kind = "AWSInstanceClass", zones = ["a", "b", "c"], more = {}) =>
  secret("d8-node-manager-cloud-provider", {
    instanceClassKind: kind,
    zones: JSON.stringify(zones),
    ...more,
  });
export const globals = (values: object) =>
  configMap("nodegroup-globals", { "values.yaml": JSON.stringify(values) });
export const output = (nodeGroups: object[] = []) =>
  configMap("nodegroup-values", {
    "values.yaml": JSON.stringify({ nodeManager: { internal: { nodeGroups } } }),
  });

export const staticGroup = (name: string, spec = {}) => ({
  apiVersion,
  kind: "NodeGroup",
  metadata: { name },
  spec: { nodeType: "Static", ...spec },
});
export const cloudGroup = (name: string, cloudInstances = {}, className = "std") =>
  staticGroup(name, {
    nodeType: "CloudEphemeral",
    cloudInstances: {
      minPerZone: 1,
      maxPerZone: 3,
      classReference: { kind: "AWSInstanceClass", name: className },
      ...cloudInstances,
    },
  });
export const instanceClass = (name = "std", spec: object = { instanceType: "m5.large" }) => ({
  apiVersion,
  kind: "AWSInstanceClass",
  metadata: { name },
  spec,
});
export const machines = (owner: string, zone: string) => ({
  apiVersion: "machine.sapcloud.io/v1alpha1",
  kind: "MachineDeployment",
  metadata: {
    namespace: MACHINES_NAMESPACE,
    name: `${owner}-${zone}`,
    labels: { heritage: "deckhouse", "node-group": owner },
    annotations: { zone },
  },
});

/** The entries in a revision of the output. */
export const entriesIn = (object) =>
  object && JSON.parse(object.data["values.yaml"]).nodeManager.internal.nodeGroups;

/** What a user sees of the workflow through the API. */
export function viewOf(api: TestApi) {
  const entries = async () => entriesIn(await api.get(output()));
  return {
    entries,
    names: async () => (await entries())?.map(({ name }) => name),
    entry: async (name: string) => (await entries())?.find((entry) => entry.name === name),
    error: async (name: string) => Object((await api.get(staticGroup(name)))?.status).error,
  };
}

/** Its kinds have no namespace, so tests that share a cluster take turns and clear it. */
export async function clear(api: TestApi) {
  const all = [staticGroup(""), instanceClass(), machines("", "")].map((kind) => api.list(kind));
  all.push(api.list({ apiVersion, kind: "YandexInstanceClass" }));
  all.push(api.list({ apiVersion: "deckhouse.io/v1alpha1", kind: "InstanceTypesCatalog" }));
  all.push(api.list(secret(""), "kube-system"), api.list(configMap(""), "default"));
  await Promise.all((await Promise.all(all)).flat().map((object) => api.delete(object)));
}

export async function nodeGroupInfo(metrics: string | Promise<string>) {
  const series = (await metrics).matchAll(/^node_group_info\{name="(.*)",cri_type="(.*)"\} 1$/gm);
  return Object.fromEntries([...series].map(([, name, type]) => [name, type]));
}
