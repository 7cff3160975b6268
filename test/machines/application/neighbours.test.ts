// Applications beside the other machines, in one daemon on the embedded cluster.
import { expect, onTestFinished, test } from "vitest";
import workflow from "../../../machines/application/index.ts";
import routemap from "../../../machines/routemap/index.ts";
import subscription from "../../../machines/subscription/index.ts";
import { packageFile } from "../../../src/package.ts";
import { EmbeddedCluster } from "../../../src/testing/index.ts";
import { acknowledge, channelIn, OWN_CRDS, subscriptionIn } from "../subscription/fixtures.ts";
import { available, CRD, createAll, objectsIn, reportOf, VALUE } from "./fixtures.ts";

const { application, deployment, configMap } = objectsIn("default");
const labels = { in: "shop" };
const strSpec = `
versions:
  - resources: [{ gvrShort: deploy, name: web }]
routingTemplates:
  split:
    gvrShort: vs
    template: |
      apiVersion: networking.istio.io/v1beta1
      kind: VirtualService
      metadata: { name: shop }
      spec: { hosts: [shop] }
`;

test.for([false, true])(
  "an Application follows a running routemap and Subscription, with annotateMembers %s",
  async (annotateMembers) => {
    const cluster = new EmbeddedCluster();
    onTestFinished(() => cluster.stop());
    const { api, network } = cluster;
    await api.install(CRD, OWN_CRDS, packageFile("examples/crds/routing.yaml"));
    const orders = subscriptionIn("default", "orders");
    const [shop, web, routes, channel] = await createAll(
      api,
      application("shop", ["apps/Deployment", "/ConfigMap", "messaging.knative.dev/Subscription"]),
      deployment("web", { ...labels, "iter8.tools/watch": "true" }),
      {
        ...configMap("routes", { ...labels, "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" }),
        data: { strSpec },
      },
      channelIn("default"),
      { ...orders, metadata: { ...orders.metadata, labels } },
    );
    cluster.start([workflow, routemap, subscription], { sections: { applications: { annotateMembers } } });
    /** Plays the Deployment's controller, which also answers a generation that an annotation raised. */
    async function serve(count: number) {
      for (let round = 0; round < 3; round++) {
        const conditions = [{ type: "Available", status: count ? "True" : "False" }];
        const { generation } = (await api.get(web)).metadata;
        await api.patchStatus(web, { ...available(count, generation), conditions });
        await cluster.advance(1500);
      }
    }

    await serve(0);
    expect(await reportOf(api, shop)).toMatchObject({ count: "0/3", value: "Problem" });
    await serve(1);
    expect(await reportOf(api, shop)).toMatchObject({ count: "2/3", value: "Warning" });
    await acknowledge(api, channel);
    await cluster.settle();
    expect(await reportOf(api, shop)).toMatchObject({ count: "3/3", value: "Normal" });
    expect((await api.get(routes)).metadata.annotations[VALUE]).toBe(annotateMembers ? "Normal" : undefined);

    const before = network.writes.length;
    await cluster.advance(120_000);
    expect(network.writes.slice(before)).toEqual([]);
    await acknowledge(api, channel, "False", "no broker");
    await cluster.settle();
    expect(await reportOf(api, shop)).toMatchObject({ count: "2/3", value: "Problem" });
  },
);
