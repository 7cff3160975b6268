import { dig } from "../../json/narrow.ts";
import type { Manifest } from "../../kube/objects.ts";
import { eventually } from "../../testing/eventually.ts";
import { billing, routemap, setReplicas } from "../shop.ts";
import type { Chapter, Stage } from "../tour.ts";

function application(name: string, labels: object, ...kinds: [group: string, kind: string][]): Manifest {
  return {
    apiVersion: "app.k8s.io/v1beta1",
    kind: "Application",
    metadata: { name, labels },
    spec: {
      selector: { matchLabels: { in: name } },
      componentKinds: kinds.map(([group, kind]) => ({ group, kind })),
    },
  };
}

const store = application(
  "store",
  {},
  ["app.k8s.io", "Application"],
  ["", routemap.kind],
  ["messaging.knative.dev", billing.kind],
);
const checkout = application("checkout", { in: "store" }, ["apps", "Deployment"]);
const pods = { run: "payments" };
const payments: Manifest = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "payments", labels: { in: "checkout" } },
  spec: {
    selector: { matchLabels: pods },
    template: {
      metadata: { labels: pods },
      spec: { containers: [{ name: "main", image: "example.com/payments" }] },
    },
  },
};

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  async function expectBoth(state: string, value: string): Promise<void> {
    for (const one of [checkout, store]) {
      await stage.expect("application", one.metadata.name, state);
      await eventually(
        async () => (await api.get(one))?.metadata.annotations?.["kappnav.status.value"] === value,
      );
    }
  }

  await stage.step("The Application store contains checkout, which has no members yet.", async () => {
    await Promise.all([api.create(store), api.create(checkout)]);
    await stage.expect("application", "checkout", "pending.noComponents");
    await stage.expect("application", "store", "pending.componentsUnknown");
  });
  await stage.step("A Deployment with checkout's label becomes available. Both are Normal.", async () => {
    await api.create(payments);
    await setReplicas(api, payments, 1);
    await expectBoth("ready", "Normal");
  });
  await stage.step(
    "It loses its only replica. Both are a Problem, and each names what it waits for.",
    async () => {
      await setReplicas(api, payments, 0);
      await expectBoth("pending.componentsNotReady", "Problem");
    },
  );
  await stage.step("The replica comes back.", async () => {
    await setReplicas(api, payments, 1);
    await expectBoth("ready", "Normal");
  });
  await stage.step(
    "The routemap and the Subscription join too: one tree for workloads, routing and events.",
    async () => {
      for (const member of [routemap, billing])
        await api.patch(member, { metadata: { labels: { in: "store" } } });
      await eventually(async () => dig(await api.get(store), "status", "componentsReady") === "3/3");
      await stage.expect("application", "store", "ready");
    },
  );
}

export default {
  title: "Its health rolls up (application)",
  machine: "application",
  manifests: ["deploy/crds/application.yaml"],
  play,
} satisfies Chapter;
