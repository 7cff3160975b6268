import { spawnSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { markCluster } from "../../src/cli/connect.ts";
import { Client } from "../../src/kube/client.ts";
import { silentLog } from "../../src/log/log.ts";
import { packageFile } from "../../src/package.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { Store } from "../../src/store/store.ts";
import { VirtualClock } from "../../src/testing/embedded/virtual-clock.ts";
import { EmbeddedCluster } from "../../src/testing/index.ts";
import { CLUSTER, LIVING, RETIRED, STEP } from "./sample.ts";

const FORMAT = readdirSync(packageFile("migrations")).length;
const formatFile = (format: number) => packageFile(`test/store/formats/${format}.sqlite`);
const SAMPLE = readFileSync(formatFile(FORMAT));
const PAGE = 4096;

/** A copy of the committed file, and a log that keeps its lines. */
function setUp(content: Uint8Array | string = SAMPLE) {
  const folder = mkdtempSync(join(tmpdir(), "store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [path, lines] = [join(folder, "state.db"), [] as string[]];
  writeFileSync(path, content);
  const keep = (message, fields = {}) => void lines.push([message, ...Object.values(fields)].join(" | "));
  const open = (options = {}) =>
    new Store(path, { log: { ...silentLog, info: keep, warn: keep, error: keep }, ...options });
  return { folder, path, lines, open };
}

function alter(path: string, sql: string) {
  openSqlite(path).exec(sql).close();
  return readFileSync(path);
}

const FORMATS = Array.from({ length: FORMAT }, (_, i) => i + 1);

test.for(FORMATS)("the committed file of format %i opens whole", (format) => {
  const { path, lines, open } = setUp();
  copyFileSync(formatFile(format), path);
  const store = open({ cluster: CLUSTER });
  expect(store.living(LIVING.machine)).toEqual([LIVING]);
  expect(store.find(RETIRED.machine, RETIRED.key)).toEqual(RETIRED);
  expect(store.steps(LIVING.machine, LIVING.key)).toEqual([STEP]);
  expect(
    store.database.prepare("SELECT name, value FROM abn_metrics JOIN abn_users USING (user)").all(),
  ).toEqual(format < 2 ? [] : [{ name: "latency", value: 1.5 }]);
  expect(store.database.pragma("user_version", { simple: true })).toBe(FORMAT);
  expect([store.fact("holder"), lines]).toEqual(["one", []]);
  store.close();
});

describe("a damaged file", () => {
  const blanked = (page: number) => Buffer.from(SAMPLE).fill(0xaa, page * PAGE, (page + 1) * PAGE);
  const damages = {
    "cut short": SAMPLE.subarray(0, 2.5 * PAGE),
    "with a garbled record": Buffer.from(
      SAMPLE.toString("latin1").replace('{"channels"', '?"channels"'),
      "latin1",
    ),
    ...Object.fromEntries(
      Array.from({ length: SAMPLE.length / PAGE }, (_, page) => [
        `with page ${page} overwritten`,
        blanked(page),
      ]),
    ),
  };

  test.for(Object.entries(damages))("%s is set aside as it is, and a new one works", ([, content]) => {
    const { path, lines, open } = setUp();
    open().close();
    writeFileSync(path, content);
    const store = open();
    expect(store.living(LIVING.machine)).toEqual([]);
    store.save(LIVING);
    store.close();
    const reopened = open();
    expect(reopened.living(LIVING.machine)).toEqual([LIVING]);
    reopened.close();
    expect(lines).toEqual([expect.stringMatching(/set aside.*it is damaged: .*state\.db\.aside-1$/)]);
    expect(readFileSync(`${path}.aside-1`).equals(content)).toBe(true);
  });

  test("from a backup is known by its stamp, and never takes the name of an earlier one", () => {
    const { path, open } = setUp(damages["cut short"]);
    writeFileSync(`${path}.aside-1`, "earlier");
    open().close();
    expect(readFileSync(`${path}.aside-1`, "utf8")).toBe("earlier");
    expect(readFileSync(`${path}.aside-2`).equals(damages["cut short"])).toBe(true);
  });

  test("does not stop an actor from starting if the damage comes while it is open", () => {
    const store = setUp().open();
    store.database.exec("UPDATE actors SET memory = '?'");
    expect([store.find(RETIRED.machine, RETIRED.key), store.problem]).toEqual([
      undefined,
      expect.any(String),
    ]);
    store.save({ ...RETIRED, memory: "anew" });
    store.commitBeforeNextWrite();
    store.commitIfUrgent();
    expect(store.database.prepare("SELECT memory FROM actors").pluck().all()).toContain('"anew"');
    store.close();
  });
});

test("a file that was never ours is refused and left alone, however often", () => {
  const text = "apiVersion: v1\nkind: Config\n".repeat(10);
  const { folder, path, open } = setUp(text);
  for (const _ of [1, 2]) expect(open).toThrow(/is not a state file.*--state/);
  expect([readdirSync(folder), readFileSync(path, "utf8")]).toEqual([["state.db"], text]);
});

test.for([
  [`PRAGMA user_version = ${FORMAT + 1}`, /from a newer Watchkeeper.*Upgrade/],
  ["PRAGMA application_id = 7", /another program's database/],
] as const)("after %s, a file is refused and left alone", ([sql, message]) => {
  const { path, open } = setUp();
  const content = alter(path, sql);
  expect(() => open({ orMemory: true })).toThrow(message);
  expect(readFileSync(path).equals(content)).toBe(true);
});

test("another cluster's file is set aside whole, and one with no mark in common is kept", () => {
  const { path, lines, open } = setUp();
  const livingWith = (cluster) => {
    const store = open({ cluster });
    const living = store.living(LIVING.machine);
    store.close();
    return living;
  };
  expect([livingWith(undefined), livingWith({ name: "another object", uid: "x" })]).toEqual([
    [LIVING],
    [LIVING],
  ]);
  expect(livingWith({ ...CLUSTER, uid: "second" })).toEqual([]);
  expect(lines).toEqual([expect.stringMatching(/set aside.*from another cluster/)]);
  const kept = new Store(`${path}.aside-1`, { cluster: CLUSTER });
  expect(kept.living(LIVING.machine)).toEqual([LIVING]);
  kept.close();
});

test("a cluster is known by kube-system or, without the right to read that, by a ConfigMap", async () => {
  const cluster = new EmbeddedCluster();
  const { api, network } = cluster;
  const system = await api.get({ apiVersion: "v1", kind: "Namespace", name: "kube-system" });
  const root = await api.create({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "kube-root-ca.crt" },
  });
  const markFor = async (namespaces?: string[]) => {
    const mark = markCluster(new Client(network), { namespace: "default", namespaces });
    await cluster.advance(100);
    return (await mark)?.uid;
  };
  expect([await markFor(), await markFor(["default"])]).toEqual([system.metadata.uid, root.metadata.uid]);
  network.intercept(({ path }) => (path.endsWith("/kube-system") ? { status: 403 } : undefined));
  expect([await markFor(), await markFor(["kube-system"])]).toEqual([root.metadata.uid, undefined]);
});

test("while the disk is full, little waits in memory, and it is written unasked once there is room", async () => {
  const { lines, open } = setUp();
  const clock = new VirtualClock();
  const store = open({ clock });
  store.database.pragma(`max_page_count = ${SAMPLE.length / PAGE}`);
  for (let at = 0; at < 100; at++) store.save({ ...LIVING, key: "busy" }, { ...STEP, at });
  for (let i = 0; i < 10_500; i++) store.save({ ...RETIRED, key: `gone-${i}` });
  await clock.advance(12_000);
  expect([store.problem, lines]).toEqual([
    "the disk is full",
    ["cannot write the state file | the disk is full"],
  ]);
  expect([499, 500].map((i) => store.find(RETIRED.machine, `gone-${i}`)?.key)).toEqual([
    undefined,
    "gone-500",
  ]);

  store.database.pragma("max_page_count = 100000");
  await clock.advance(5000);
  expect([store.problem, lines[1]]).toEqual([undefined, "the state file is written again"]);
  expect(store.steps(LIVING.machine, "busy").map(({ at }) => at)).toEqual([
    90, 91, 92, 93, 94, 95, 96, 97, 98, 99,
  ]);
  store.close();
});

/** Opens the file as the daemon does, in a process that is limited by `limit` and is not root. */
function openElsewhere(path: string, limit = "true") {
  const script = `
    import { Store } from ${JSON.stringify(packageFile("dist/src/store/store.js"))};
    new Store(":memory:").close();
    if (process.env.UNROOT && process.getuid() === 0) process.seteuid(65534);
    console.log(new Store(process.argv[1], { orMemory: true }).problem);`;
  const command = [process.execPath, "--input-type=module", "-e", script, path];
  const { stdout, stderr } = spawnSync("sh", ["-c", `${limit}; exec "$@"`, "sh", ...command], {
    encoding: "utf8",
    timeout: 60_000,
  });
  return stdout + stderr;
}

test("a disk with no room to open the file leaves the daemon running from memory, and the file as it was", () => {
  const { path } = setUp();
  expect(openElsewhere(path, "ulimit -f 0")).toBe("the disk is full or failing\n");
  expect(readFileSync(path).equals(SAMPLE)).toBe(true);
});

test.for([
  ["file", 0o777, 0o444],
  ["folder", 0o555, 0o666],
] as const)("a read-only %s is refused with its cause", ([, folderMode, fileMode]) => {
  const { folder, path } = setUp();
  chmodSync(path, fileMode);
  chmodSync(folder, folderMode);
  const said = openElsewhere(path, "export UNROOT=1");
  chmodSync(folder, 0o700);
  expect(said).toContain(
    `Cannot open the state file ${path}: this user may not write to it, or to its folder.`,
  );
});
