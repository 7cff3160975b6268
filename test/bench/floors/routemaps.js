// Only the writes that routemaps need: a finalizer on each version, and the route. It reads no routemap and renders
// no template, since the Deployments' names tell it all. It is a yardstick, not a controller.
import { Wire } from "../support/wire.js";
import { worklist } from "./worklist.js";

const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const ROUTES = "/apis/networking.istio.io/v1beta1/namespaces/default/virtualservices";

const wire = new Wire(process.env.KUBECONFIG, "floor");
const versions = new Map();
const { items } = await wire.send("GET", ROUTES);
const live = new Map(items.map(({ metadata, spec }) => [metadata.name, splitOf(spec.http[0].route)]));

function splitOf(route) {
  return route.map(({ weight }) => weight).join("/");
}

const reroute = worklist(async (name) => {
  const hosts = [`${name}-0`, `${name}-1`];
  for (const host of hosts.filter((one) => !versions.get(one).held)) {
    versions.get(host).held = true;
    await wire.merge(`${DEPLOYMENTS}/${host}`, { metadata: { finalizers: ["iter8.tools/finalizer"] } });
  }
  const route = hosts.map((host) => ({ destination: { host }, weight: versions.get(host).weight }));
  if (live.get(name) === splitOf(route)) return;
  live.set(name, splitOf(route));
  const kind = { apiVersion: "networking.istio.io/v1beta1", kind: "VirtualService" };
  const manifest = { ...kind, metadata: { name }, spec: { hosts: [name], http: [{ route }] } };
  const path = `${ROUTES}/${name}?force=true&fieldManager=floor`;
  await wire.send("PATCH", path, manifest, "application/apply-patch+yaml");
});

await wire.follow(DEPLOYMENTS, ({ metadata: { name, finalizers }, status }) => {
  const held = versions.get(name)?.held || finalizers !== undefined;
  versions.set(name, { held, weight: status.availableReplicas > 0 ? 50 : 0 });
  reroute(name.replace(/-\d$/, ""));
});
