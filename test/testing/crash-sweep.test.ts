import { expect, test } from "vitest";
import { z } from "zod";
import greeting from "../../examples/operator/greeting.ts";
import { rehearse, sweepCrashes, TestApi } from "../../src/testing/index.ts";
import { GREETING_CRD, page, world } from "../faults/greeting.ts";
import { configMap } from "../machines/nodegroup/fixtures.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ install: [GREETING_CRD] });

/** Its end state is always right, but run twice it replaces what it has made. */
const careless = (...names: string[]) => ({
  kinds: [page],
  steps: ({ namespace, run }) => ({
    create: () =>
      run(async (client) => {
        const api = new TestApi(client);
        for (const object of names.map((name) => configMap(name, {}, namespace))) {
          if (await api.get(object)) await api.delete(object);
          await api.create(object);
        }
      }),
  }),
});

test("the sweep finds the one crash that a careless program does not survive", async () => {
  expect(await sweepCrashes(cluster.plane, careless("once"))).toEqual({
    writes: 1,
    crashes: 2,
    failures: [
      {
        crash: { after: 1, stateFile: "lost" },
        differences: ["+ deleted configmaps/once", "+ created configmaps/once"],
      },
    ],
  });
});

test("a sample has crashes on both sides of a write", async () => {
  const { crashes, failures } = await sweepCrashes(cluster.plane, careless("a", "b", "c"), { every: 2 });
  expect([crashes, failures.map(({ crash }) => crash)]).toMatchObject([3, [{ after: 2 }, { before: 3 }]]);
});

test("an object's name does not make it an Event or a Lease", async () => {
  const { api, proxy } = cluster;
  const names = ["events", "leases"];
  const { writes, replay } = await rehearse(cluster.plane, {
    kinds: [page],
    steps: ({ namespace, run }) => ({
      async change() {
        for (const name of names) {
          const object = await api.create(configMap(name, {}, namespace));
          await run((client) => new TestApi(client).patch(object, { data: { a: "b" } }));
        }
      },
    }),
  });
  await replay({ kubeconfig: proxy.kubeconfig });
  expect([writes, proxy.writes.map(({ path }) => path.split("/").at(-1))]).toEqual([2, names]);
});

test("a daemon starts again with its memory only if the state file is kept", async () => {
  const firstGreeted = new Map<string, string>();
  const machine = {
    ...greeting,
    memory: { schema: z.string().optional(), initial: undefined },
    observe(self, reads, first = self.spec.to) {
      firstGreeted.set(self.namespace, first);
      return { ...greeting.observe(self, reads, undefined), memory: first };
    },
  };
  const { replay } = await rehearse(cluster.plane, {
    machine,
    kinds: [world, page],
    steps: ({ api, namespace }) => {
      const { name, ...kind } = world;
      const object = { ...kind, metadata: { namespace, name }, spec: { to: "Ada" } };
      return { create: () => api.create(object), change: () => api.patch(object, { spec: { to: "Bo" } }) };
    },
  });
  for (const stateFile of ["kept", "lost"] as const)
    expect(await replay({ crash: { during: "change", stateFile } })).toEqual({
      crashed: true,
      differences: [],
    });
  expect([...firstGreeted.values()]).toEqual(["Ada", "Ada", "Bo"]);
});
