import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually } from "../../src/testing/index.ts";
import { watchkeeper } from "../machines/apply/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { leaksIn, marked, MARKER, plant, SECTIONS } from "./secrets.ts";
import { DAEMON_STORIES, PLANE } from "./stories.ts";

const cluster = useCluster(PLANE);

/** A state file with its write-ahead log, as bytes. */
function stateFiles(name: string) {
  const { folder } = cluster.plane;
  const files = readdirSync(folder).filter((file) => file.startsWith(name));
  expect(files).toContain(name);
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file), "latin1")]));
}

describe("a marker planted in Secrets", () => {
  test("shows in nothing that the daemon says or keeps", async ({ expect }) => {
    const { api, plane, proxy } = cluster;
    const { login, configure, clusterWide } = await plant(api, await cluster.namespace());
    const config = join(plane.folder, "config.yaml");
    const machines = Object.values(DAEMON_STORIES).map(({ machine }) => machine.name);
    writeFileSync(config, JSON.stringify({ machines, state: "daemon.db", logLevel: "debug", ...SECTIONS }));
    const daemon = cluster.spawn(["run", "--config", config, "--listen", "127.0.0.1:0"]);
    const url = await daemon.url();
    const get = async (path: string) => (await fetch(url + path)).text();
    const actors = async () => JSON.parse(await get("/api/actors")).actors;
    const reach = (...states: string[]) =>
      expect
        .poll(async () => (await actors()).map(({ machine, state }) => `${machine} ${state}`))
        .toEqual(expect.arrayContaining(states));
    async function everything() {
      const details = (await actors()).flatMap(({ machine, key }) =>
        ["actor", "history"].map((page) => `/api/${page}?${new URLSearchParams({ machine, key })}`),
      );
      const paths = ["/metrics", "/readyz", "/api/fleet", "/api/actors", ...details];
      return {
        ...Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await get(path)]))),
        ...stateFiles("daemon.db"),
        log: daemon.log(),
        "writes, Events included": proxy.writes.map(({ body }) => body).join("\n"),
      };
    }

    await reach(
      "nodegroup ready.published",
      "application ready.componentsReady",
      "routemap ready.allVersions",
      "subscription pending.awaitingSubscriber",
    );
    await expect.poll(async () => (await api.get(login)).metadata.ownerReferences).toHaveLength(1);
    expect(leaksIn(await everything())).toEqual([]);
    for (const broken of [`proxy: ["${MARKER}`, `defaultCRI: ${MARKER}`]) {
      await configure(broken);
      await reach("nodegroup pending.badGlobals");
      expect(leaksIn(await everything())).toEqual([]);
      await configure("defaultCRI: Docker");
      await reach("nodegroup ready.published");
    }
    await api.delete(login);
    await eventually(async () => !(await api.get(login)));
    expect(leaksIn(await everything())).toEqual([]);
    await daemon.kill();
    for (const object of clusterWide) await api.delete(object);
  });

  test("shows in nothing that apply, diff or delete says or keeps", async ({ expect }) => {
    const { plane } = cluster;
    const namespace = await cluster.namespace();
    const good = marked(namespace, "good");
    const bad = [
      { ...marked(namespace, "not-base64"), data: { key: `${MARKER}!` } },
      {
        ...marked(namespace, "not-json", { ".dockerconfigjson": MARKER }),
        type: "kubernetes.io/dockerconfigjson",
      },
      { ...marked(namespace, "misspelt"), stringdata: { key: MARKER } },
      { ...good, type: "example.com/immutable" },
    ];
    const said = {};
    async function run(args: string[], input: object[] | undefined, exitCode: number) {
      const { code, stdout, stderr } = await watchkeeper(
        plane,
        [...args, "--state", join(plane.folder, "apply.db")],
        input,
      );
      said[`${Object.keys(said).length} ${args.join(" ")}`] = stdout + stderr;
      expect(code, stdout + stderr).toBe(exitCode);
    }
    const unparsable = join(plane.folder, "secret.yaml");
    writeFileSync(unparsable, `apiVersion: v1\nkind: Secret\nstringData:\n  password: "${MARKER}\n`);
    await run(["apply", "-f", unparsable], undefined, 2);
    await run(["apply"], [{ ...good, stringData: { key: [MARKER] } }], 2);
    await run(["apply", "-o", "json"], [good], 0);
    await run(["diff"], [marked(namespace, "good", { password: `${MARKER}2` }), marked(namespace, "new")], 1);
    await run(["apply"], bad, 1);
    await run(["apply", "--server-side"], bad, 1);
    await run(["delete"], [good], 0);
    expect(leaksIn({ ...said, ...stateFiles("apply.db") })).toEqual([]);
  });
});
