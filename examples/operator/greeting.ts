import { controller, managed, own, readyCondition, statechart, type Managed, type Owned } from "watchkeeper";
import { z } from "zod";

const spec = z.object({ to: z.string().min(1) });
const steps = statechart<{ self: Managed<typeof spec>; page: Owned }>().setup({
  guards: { invalid: ({ self }) => !self.spec, stale: ({ page }) => page.stale },
  effects: { writePage: ({ page }) => page.writes },
});

export default controller({
  name: "greeting",
  manages: managed({ apiVersion: "examples.watchkeeper.dev/v1", kind: "Greeting" }, spec),
  observe(self, cluster) {
    const pages = self.spec && [{ metadata: { name: self.name }, data: { text: `Hi, ${self.spec.to}!` } }];
    const page = own(cluster, self, { apiVersion: "v1", kind: "ConfigMap" }, pages);
    return { observation: { self, page } };
  },
  chart: steps.createMachine({
    id: "greeting",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "invalid", target: "invalid" },
              { guard: "stale", target: "writing" },
              { target: "#ready" },
            ],
          },
          invalid: { reason: ({ self }) => self.problem },
          writing: { invoke: { src: "writePage" }, reason: ({ page }) => page.reason },
        },
      },
      ready: {},
      finalizing: {},
      deleted: {},
    },
  }),
  status: readyCondition,
});
