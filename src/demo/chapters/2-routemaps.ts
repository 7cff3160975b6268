import type { Ref } from "../../kube/objects.ts";
import { eventually } from "../../testing/eventually.ts";
import { blue, green, route, routemap, routeWeights, setAvailable } from "../shop.ts";
import type { Chapter, Stage } from "../tour.ts";

const strSpec = `versions:
- {weight: 90, resources: [{gvrShort: deploy, name: ${blue.name}}]}
- {weight: 10, resources: [{gvrShort: deploy, name: ${green.name}}]}
routingTemplates:
  blue-green:
    gvrShort: vs
    template: |
      apiVersion: ${route.apiVersion}
      kind: ${route.kind}
      metadata: {name: ${route.name}}
      spec:
        hosts: [shop]
        http:
        - route:
          {{- range $i, $version := .Versions }}
          - destination: {host: {{ (index $version.Resources 0).Name }}}
            weight: {{ index $.Weights $i }}
          {{- end }}
`;

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  const setWeight = (target: Ref, weight: string): Promise<unknown> =>
    api.patch(target, { metadata: { annotations: { "iter8.tools/weight": weight } } });
  async function deploy(target: Ref): Promise<void> {
    const { apiVersion, kind, name } = target;
    const containers = [{ name: "shop", image: `example.com/${name}` }];
    const template = { metadata: { labels: { name } }, spec: { containers } };
    const metadata = { name, labels: { "iter8.tools/watch": "true" } };
    await api.create({ apiVersion, kind, metadata, spec: { selector: { matchLabels: { name } }, template } });
    await setAvailable(api, target, "True");
  }
  async function expectRoute(weights: string, state: string): Promise<void> {
    await eventually(async () => (await routeWeights(api)) === weights);
    await stage.expect("routemap", "shop", state);
  }

  await stage.step("A routemap lists a blue and a green version. Only blue is deployed.", async () => {
    await deploy(blue);
    const labels = { "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" };
    const { apiVersion, kind, name } = routemap;
    await api.create({ apiVersion, kind, metadata: { name, labels }, data: { strSpec } });
    await expectRoute("90/0", "ready.someVersions");
  });
  await stage.step("Green becomes available, and the VirtualService gives it a tenth.", async () => {
    await deploy(green);
    await expectRoute("90/10", "ready.allVersions");
  });
  await stage.step("Two annotations shift most traffic to green.", async () => {
    await Promise.all([setWeight(blue, "20"), setWeight(green, "80")]);
    await expectRoute("20/80", "ready.allVersions");
  });
  await stage.step("Green fails, and leaves the route until it recovers.", async () => {
    await setAvailable(api, green, "False");
    await expectRoute("20/0", "ready.someVersions");
    await setAvailable(api, green, "True");
    await expectRoute("20/80", "ready.allVersions");
  });
  await stage.step("Blue is deleted. A finalizer keeps it until its traffic has left.", async () => {
    await api.delete(blue);
    await expectRoute("0/80", "ready.someVersions");
    await stage.expect("routemap-finalizer", blue.name, "deleted");
  });
}

export default {
  title: "It shifts its traffic to a new version (routemap)",
  machine: "routemap",
  manifests: ["examples/crds/routing.yaml"],
  play,
} satisfies Chapter;
