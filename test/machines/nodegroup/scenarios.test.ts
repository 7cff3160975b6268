import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import nodegroup from "../../../machines/nodegroup/index.ts";
import { createMetrics } from "../../../src/inspector/metrics.ts";
import { eventually } from "../../../src/testing/index.ts";
import { systemClock } from "../../../src/time/clock.ts";
import { useCluster } from "../../support/cluster.ts";
import { corpusFile, hasCorpus, readCase } from "../../support/corpus.ts";
import { clear, globals, MACHINES_NAMESPACE, nodeGroupInfo, output, OWN_CRDS, viewOf } from "./fixtures.ts";

const filesIn = (folder: string) => readdirSync(folder).map((file) => ({ file, path: join(folder, file) }));
const scenarios = filesIn(
  hasCorpus ? corpusFile("nodegroup/scenarios") : join(import.meta.dirname, "recorded/scenarios"),
);
const cluster = useCluster({
  install: hasCorpus ? filesIn(corpusFile("nodegroup/crds")).map(({ path }) => path) : [OWN_CRDS],
});
beforeAll(() => cluster.api.createNamespace(MACHINES_NAMESPACE).then(() => {}));

test.for(scenarios)("$file", async ({ path }) => {
  const { now, values, stored, objects, expected } = readCase(path);
  const { api } = cluster;
  await clear(api);
  await Promise.all(
    [...objects, globals(values), ...(stored ? [output(stored)] : [])].map((o) => api.create(o)),
  );
  const offset = now * 1000 - Date.now();
  const clock = { ...systemClock, now: () => Date.now() + offset };
  const daemon = await cluster.run([nodegroup], { role: "leader", clock });

  const view = viewOf(api);
  const groups = objects.filter(({ kind }) => kind === "NodeGroup").map(({ metadata }) => metadata.name);
  async function check() {
    expect((await view.entries()) ?? null).toEqual(expected.nodeGroups);
    for (const name of groups) expect(await view.error(name), name).toBe(expected.statusErrors[name]);
    return true;
  }
  await eventually(check);
  await daemon.settled(30);
  await check();
  expect(await nodeGroupInfo(createMetrics(daemon.engine).metrics())).toEqual(expected.nodeGroupInfo);
});
