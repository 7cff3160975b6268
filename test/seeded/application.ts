import application from "../../machines/application/index.ts";
import type { Scenario } from "watchkeeper/testing";
import { available, CRD, objectsIn } from "../machines/application/fixtures.ts";

const make = objectsIn("default");
const APPS = ["top", "left", "right"];
const KINDS = [["apps/Deployment"], ["apps/Deployment", "/Service"], ["app.k8s.io/Application", "/Service"]];
const app = (name: string) =>
  make.application(name, KINDS[name === "top" ? 2 : 1], { labels: { in: "top" } });
const MEMBERS = {
  web: make.deployment("web", { in: "left" }),
  db: make.deployment("db", { in: "right" }),
  front: make.service("front", { in: "left" }),
};
const OBJECTS = { ...MEMBERS, ...Object.fromEntries(APPS.map((name) => [name, app(name)])) };
const NAMES = Object.keys(OBJECTS);

export default (): Scenario => ({
  machines: [application],
  install: [CRD],
  // A forbidden annotation is tried again after ten minutes, and an unused kind stays recorded for twelve.
  patienceMs: 720_000,
  sections: { applications: { annotateMembers: true, ownerRefs: true } },
  async setUp({ api }) {
    for (const object of Object.values(OBJECTS)) await api.create(object);
  },
  edits: {
    "toggle an object": ({ toggle, pick }) => toggle(OBJECTS[pick(NAMES)]),
    async "replace an object"({ api, pick }) {
      const object = OBJECTS[pick(NAMES)];
      await api.delete(object);
      await api.create(object);
    },
    "move an object": ({ api, pick }) =>
      api.patch(OBJECTS[pick(NAMES)], { metadata: { labels: { in: pick([...APPS, null]) } } }),
    "change health": ({ api, pick }) =>
      api.patchStatus(MEMBERS[pick(["web", "db"])], available(pick([0, 1]))),
    "change kinds": ({ api, pick }) => {
      const object = make.application(pick(APPS), pick(KINDS));
      return api.patch(object, { spec: { componentKinds: object.spec.componentKinds } });
    },
    "change a selector": ({ api, pick }) =>
      api.patch(app(pick(APPS)), { spec: { selector: { matchLabels: { in: pick(APPS) } } } }),
    "change ownership": ({ api, pick }) =>
      api.patch(app(pick(APPS)), { spec: { addOwnerRef: pick([true, false]) } }),
    "wipe a status": ({ api, pick }) => api.patchStatus(app(pick(APPS)), null),
    // Never withdrawn: the embedded cluster does not model the orphaning delete that would follow.
    "ask for an Application": ({ api }) =>
      api.create(make.statefulSet("queue", { "kappnav.app.auto-create": "true", app: "queue" })),
    "delete the auto-created Application": ({ api }) => api.delete(app("queue")),
  },
  async react(api) {
    for (const object of await api.list(MEMBERS.web))
      await api.patchStatus(object, { observedGeneration: object.metadata.generation });
  },
  comparable(object, all) {
    const { kind, metadata } = object;
    metadata.ownerReferences?.sort((a, b) => a.name.localeCompare(b.name));
    if (kind === "Application") return object;
    // A former member keeps its annotations.
    const listed = all.some(({ status }) =>
      status?.components?.some((one) => one.kind === kind && one.name === metadata.name),
    );
    return {
      owners: metadata.ownerReferences,
      value: listed && metadata.annotations?.["kappnav.status.value"],
    };
  },
});
