import { controller, create, describe, metaOf, source, statechart, workflow } from "../../src/index.ts";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const done = source({ kind: CONFIG_MAP, select: (object) => object.data?.done === "yes" });

export const job = (machine: "build" | "deploy", name: string, data = {}, namespace = "default") => ({
  ...CONFIG_MAP,
  metadata: { namespace, name, labels: { machine } },
  data,
});

/** A job waits until the ConfigMap that `after` names is done. With `password`, it writes a Secret. */
const jobController = (name: string) =>
  controller({
    name,
    manages: source({
      kind: CONFIG_MAP,
      labels: { machine: name },
      select: (object) => ({ self: metaOf(object), ...object.data }),
    }),
    observe({ self, after, password, say }, reads) {
      const blocker = after && { group: "", kind: "ConfigMap", namespace: self.namespace, name: after };
      return { observation: { self, password, say, blocker, blocked: !!after && !reads.get(done, blocker) } };
    },
    chart: statechart()
      .setup({
        guards: { blocked: (seen) => seen.blocked, hasPassword: (seen) => seen.password !== undefined },
        effects: {
          store: ({ self: { namespace, name }, password }) =>
            create({
              apiVersion: "v1",
              kind: "Secret",
              metadata: { namespace, name },
              stringData: { password },
            }),
        },
      })
      .createMachine({
        id: name,
        states: {
          pending: {
            states: {
              deciding: {
                always: [
                  { guard: "blocked", target: "waiting" },
                  { guard: "hasPassword", target: "storing" },
                  { target: "#ready" },
                ],
              },
              waiting: {
                reason: ({ blocker }) => `${describe(blocker)} is not done.`,
                blocker: ({ blocker }) => blocker,
              },
              storing: { invoke: { src: "store" } },
            },
          },
          ready: { reason: ({ say = "Done." }) => say },
          finalizing: {},
          deleted: {},
        },
      }),
    picture({ say = "", blocker }) {
      if (say === "throw") throw new Error("no picture today");
      const rows = Array.from({ length: say === "many" ? 1000 : 1 }, () => [
        { label: say, object: { uid: say } },
      ]);
      const parts = [
        { label: "stable", value: 3 },
        { label: "canary", value: 1, note: say },
      ];
      return [
        { type: "split", title: "Traffic", parts },
        {
          type: "tree",
          title: "Inputs",
          roots: [{ label: say, children: [{ label: "input", object: blocker }] }],
        },
        { type: "table", title: "Sayings", columns: ["Saying"], rows },
      ];
    },
  });

export const jobs = workflow({
  name: "jobs",
  create: () => ({ controllers: [jobController("build"), jobController("deploy")] }),
});
