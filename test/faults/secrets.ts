// Secrets that each workflow reads, whole or broken, with a marker wherever a value can be.
import * as apps from "../machines/application/fixtures.ts";
import * as groups from "../machines/nodegroup/fixtures.ts";
import { route, Shop, WATCHED } from "../machines/routemap/fixtures.ts";
import { channelIn, subscriptionIn } from "../machines/subscription/fixtures.ts";

export const MARKER = "hush7f3a9c1e5b";

/** As it is, and the part of its base64 that is the same at each of the three offsets in a longer text. */
const FORMS = [MARKER.slice(0, 8), ...[0, 1, 2].map((skip) => btoa(MARKER.slice(skip, skip + 9)))];

/** The places that show the marker, each with the text around it. */
export function leaksIn(places: Record<string, string>) {
  return Object.entries(places).flatMap(([place, text]) =>
    FORMS.map((form) => text.indexOf(form))
      .filter((at) => at >= 0)
      .map((at) => `${place}: ${text.slice(Math.max(at - 200, 0), at + 40)}`),
  );
}

/** As `kubectl apply` leaves one: with a copy of its values in an annotation. */
export function marked(namespace: string, name: string, stringData = {}, labels = {}) {
  const values = { password: MARKER, ...stringData };
  const annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ stringData: values }),
  };
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace, name, labels, annotations },
    stringData: values,
  };
}

export const SECTIONS = {
  applications: { ownerRefs: true, annotateMembers: true },
  routemaps: {
    resourceTypes: {
      secret: { version: "v1", resource: "secrets" },
      vs: { group: "networking.istio.io", version: "v1beta1", resource: "virtualservices" },
    },
  },
};

export async function plant(api, namespace: string) {
  const ref = { apiVersion: "v1", kind: "Secret", name: "login" };
  const login = marked(namespace, "login", {}, { in: "shop", ...WATCHED });
  const configuration = marked("kube-system", "d8-cluster-configuration", {
    "cluster-configuration.yaml": `defaultCRI: Containerd\nproxy: {httpProxy: "http://user:${MARKER}@example.com"}`,
  });
  const provider = marked("kube-system", "d8-node-manager-cloud-provider", groups.provider().stringData);
  const created = await apps.createAll(
    api,
    login,
    configuration,
    provider,
    groups.instanceClass(),
    groups.cloudGroup("web"),
    apps.objectsIn(namespace).application("shop", ["/Secret"], { addOwnerRef: true }),
    channelIn(namespace),
    subscriptionIn(namespace, "to-a-secret", { subscriber: { ref } }),
    subscriptionIn(namespace, "from-a-secret", { channel: ref }),
  );
  await new Shop(api, namespace).routemap({
    versions: [{ resources: [{ gvrShort: "secret", name: "login" }] }],
    routingTemplates: { split: route("shop") },
  });
  const configure = (text: string) =>
    api.patch(configuration, { stringData: { "cluster-configuration.yaml": text } });
  return { login, configure, clusterWide: created.slice(1, 5) };
}
