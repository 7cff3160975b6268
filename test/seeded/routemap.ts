import routemap from "../../machines/routemap/index.ts";
import { packageFile } from "../../src/package.ts";
import type { Scenario } from "watchkeeper/testing";
import { route, version, VS, WATCHED } from "../machines/routemap/fixtures.ts";

const [MAPS, VERSIONS] = [
  ["shop", "till"],
  ["v0", "v1", "v2"],
];
const statusOf = (status: string) => ({
  observedGeneration: 1000,
  conditions: [{ type: "Available", status }],
});
const deployment = (name: string) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, labels: WATCHED },
  spec: {},
  status: statusOf("True"),
});
const output = (name: string) => ({ ...VS, name });

function map(name: string, versions = ["v0", "v1"], routes = ["main"]) {
  const spec = {
    versions: versions.map((one) => version(one)),
    routingTemplates: Object.fromEntries(routes.map((one) => [one, route(`${name}-${one}`)])),
  };
  const labels = { "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" };
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, labels },
    data: { strSpec: JSON.stringify(spec) },
  };
}

const OUTPUTS = "watchkeeper.dev/outputs";

/** `recorded` gathers every revision of the routemaps' records of their outputs. */
export default (recorded = new Set<string>()): Scenario => ({
  machines: [routemap],
  install: [packageFile("examples/crds/routing.yaml")],
  sections: { routemaps: { defaultResync: "0" } },
  // A deletion that met a 403 is tried again this much later.
  patienceMs: 600_000,
  async setUp({ api }) {
    for (const object of [...VERSIONS.map(deployment), ...MAPS.map((name) => map(name))])
      await api.create(object);
  },
  edits: {
    "toggle a routemap": ({ toggle, pick }) => toggle(map(pick(MAPS))),
    async "replace an object"({ api, pick }) {
      const name = pick([...MAPS, ...VERSIONS]);
      const object = MAPS.includes(name) ? map(name) : deployment(name);
      await api.delete(object);
      await api.create(object);
    },
    "toggle a version": ({ toggle, pick }) => toggle(deployment(pick(VERSIONS))),
    "change a spec": ({ api, pick }) => {
      const versions = pick([["v0"], ["v0", "v1"], ["v2", "v1"], VERSIONS]);
      const object = map(pick(MAPS), versions, pick([["main"], ["main", "extra"], ["extra"]]));
      return api.patch(object, { data: object.data });
    },
    "break a spec": ({ api, pick }) => api.patch(map(pick(MAPS)), { data: { strSpec: "[" } }),
    "change availability": ({ api, pick }) =>
      api.patchStatus(deployment(pick(VERSIONS)), statusOf(pick(["True", "False"]))),
    "change a weight": ({ api, pick }) =>
      api.patch(deployment(pick(VERSIONS)), {
        metadata: { annotations: { "iter8.tools/weight": pick(["0", "7", "junk", null]) } },
      }),
    "change the watch label": ({ api, pick }) =>
      api.patch(deployment(pick(VERSIONS)), {
        metadata: { labels: { "iter8.tools/watch": pick(["true", null]) } },
      }),
    "edit a route": ({ api, pick }) => api.patch(output(`${pick(MAPS)}-main`), { spec: { weights: [999] } }),
    "delete a route": ({ api, pick }) => api.delete(output(`${pick(MAPS)}-main`)),
  },
  // A broken spec leaves the last valid one in force.
  async mend({ api }) {
    for (const object of MAPS.map((name) => map(name)))
      if ((await api.get(object))?.data.strSpec === "[") await api.patch(object, { data: object.data });
  },
  invariant: (_, after) => void recorded.add(after?.metadata.annotations?.[OUTPUTS] ?? ""),
  comparable(object, all) {
    // Only the state file leads to a route whose template went before the route could be recorded.
    const named = all.some(({ data }) => data?.strSpec.includes(`{name: ${object.metadata.name}}`));
    if (object.kind === VS.kind && !named && ![...recorded].join().includes(object.metadata.uid))
      return undefined;
    // Only the state file leads to a finalizer on what has left both the watch and every routemap.
    const listed = all.some(({ data }) => data?.strSpec.includes(`"${object.metadata.name}"`));
    if (object.kind === "Deployment" && !object.metadata.labels && !listed) return undefined;
    // It records the uids and versions of past writes.
    delete object.metadata.annotations?.[OUTPUTS];
    return object;
  },
});
