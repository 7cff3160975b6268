// The life of each workflow's objects: created, changed and deleted. Every kind of fault is played over these.
import application from "../../machines/application/index.ts";
import { apply, remove } from "../../machines/apply/index.ts";
import nodegroup from "../../machines/nodegroup/index.ts";
import routemap from "../../machines/routemap/index.ts";
import subscription from "../../machines/subscription/index.ts";
import { packageFile } from "../../src/package.ts";
import * as apps from "../machines/application/fixtures.ts";
import * as files from "../machines/apply/manifests.ts";
import * as groups from "../machines/nodegroup/fixtures.ts";
import { route, Shop, VS } from "../machines/routemap/fixtures.ts";
import * as messaging from "../machines/subscription/fixtures.ts";

/** With no collector running, an orphaning delete would otherwise never end. */
export const PLANE = {
  install: [messaging.OWN_CRDS, groups.OWN_CRDS, apps.CRD, packageFile("examples/crds/routing.yaml")],
  apiServerFlags: { "enable-garbage-collector": "false" },
};

const core = (kind: string) => ({ apiVersion: "v1", kind });
const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };

async function replace(api, manifest) {
  await api.delete(manifest);
  await api.create(manifest);
}

export const subscriptions = {
  machine: subscription,
  kinds: [messaging.subscriptionIn("", ""), messaging.channelIn(""), core("Service")],
  steps({ api, namespace }) {
    const [first, second] = ["ch", "other"].map((name) => messaging.channelIn(namespace, name));
    const billing = messaging.subscriptionIn(namespace, "billing", {
      subscriber: { ref: { ...core("Service"), name: "billing" } },
    });
    const audit = messaging.subscriptionIn(namespace, "audit");
    const service = apps.objectsIn(namespace).of("v1", "Service", {
      spec: { type: "ExternalName", externalName: "billing.example.com" },
    });
    return {
      create: () => apps.createAll(api, first, second, service("billing"), billing, audit),
      accept: () => messaging.acknowledge(api, first),
      change: () => api.patch(billing, { spec: { subscriber: { uri: "/events" } } }),
      "replace the channel": () => replace(api, first),
      move: () => api.patch(audit, { spec: { channel: { name: "other" } } }),
      "delete one": () => api.delete(audit),
      "delete the other": () => api.delete(billing),
    };
  },
};

export const routemaps = {
  machine: routemap,
  kinds: [core("ConfigMap"), DEPLOYMENT, VS],
  varying: /(?<=receipt\\":\\")[^\\]+/,
  steps({ api, namespace }) {
    const shop = new Shop(api, namespace);
    return {
      async create() {
        await Promise.all([shop.deploy("v0"), shop.deploy("v1")]);
        await shop.routemap();
      },
      "change a weight": () => shop.annotateWeight(shop.deployment("v1"), "10"),
      async "fail and recover"() {
        await shop.setAvailable("v0", false);
        await shop.setAvailable("v0", true);
      },
      "delete the route": () => api.delete(shop.route()),
      "rename the route": () => shop.edit({ routingTemplates: { split: route("renamed") } }),
      "delete a version": () => api.delete(shop.deployment("v1")),
      "delete the routemap": () => api.delete(shop.configMap()),
    };
  },
};

export const applications = {
  machine: application,
  sections: { applications: { ownerRefs: true, annotateMembers: true } },
  kinds: [apps.objectsIn("").application("", []), DEPLOYMENT, core("ConfigMap")],
  steps({ api, namespace }) {
    const make = apps.objectsIn(namespace);
    const shop = make.application("shop", ["/ConfigMap"], { addOwnerRef: true });
    const [kept, leaving] = ["kept", "leaving"].map((name) => make.configMap(name, { in: "shop" }));
    const web = make.deployment("web", { app: "web", "kappnav.app.auto-create": "true" });
    return {
      create: () => apps.createAll(api, kept, leaving, shop),
      "ask for one": () => api.create({ ...web, status: undefined }),
      "roll out": () => api.patchStatus(web, apps.available(1, 1000)),
      "replace a member": () => replace(api, kept),
      "remove a member": () => api.patch(leaving, { metadata: { labels: { in: null } } }),
      "unlist the kind": () => api.patch(shop, { spec: { componentKinds: [] } }),
      "delete the workload": () => api.delete(web),
      delete: () => api.delete(shop),
    };
  },
};

/** Its kinds have no namespace, so its runs take turns. */
export const nodeGroups = {
  machine: nodegroup,
  clusterWide: true,
  varying: /(?<=updateEpoch\\":\\")\d+/,
  kinds: [groups.staticGroup(""), groups.instanceClass(), core("ConfigMap")],
  steps({ api, namespace }) {
    const [web, metal] = [groups.cloudGroup(`${namespace}-web`), groups.staticGroup(`${namespace}-metal`)];
    const setZones = (zones: string[]) => api.patch(web, { spec: { cloudInstances: { zones } } });
    return {
      create: () => apps.createAll(api, groups.instanceClass(), web, metal),
      "mistype a zone": () => setZones(["a", "x"]),
      "mend it": () => setZones(["a", "b"]),
      "replace a group": () => replace(api, web),
      "delete one": () => api.delete(web),
      "delete the other": () => api.delete(metal),
    };
  },
};

const manifests = (serverSide: boolean) => ({
  kinds: [
    core("ConfigMap"),
    core("Secret"),
    DEPLOYMENT,
    ...["CronJob", "Job"].map((kind) => ({ group: "batch", kind })),
  ],
  varying: /applyset-[\w-]+-v1|(?<=nightly-)[a-z0-9]+/,
  steps({ namespace, run }) {
    const set = { namespace, applySet: "shop", prune: true, serverSide };
    const version = (n: number) => [
      files.configMap(`settings-${n}`, { n: `${n}` }),
      files.secret("login", { [`password-${n}`]: "open sesame" }),
      files.deployment("web", {}, `app:${n}`),
      files.cronJob("nightly"),
    ];
    return {
      create: () => run((client, signal) => apply(version(1), { ...set, client, signal }).results),
      change: () => run((client, signal) => apply(version(2), { ...set, client, signal }).results),
      delete: () =>
        run((client, signal) => remove([], { namespace, applySet: "shop", client, signal }).results),
    };
  },
});

export const DAEMON_STORIES = { subscriptions, routemaps, applications, nodeGroups };
export const STORIES = { ...DAEMON_STORIES, apply: manifests(false), "apply --server-side": manifests(true) };
