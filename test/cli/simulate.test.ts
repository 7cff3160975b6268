import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { simulate } from "../../src/cli/simulate/simulate.ts";
import { UserError } from "../../src/log/user-error.ts";
import { packageFile } from "../../src/package.ts";
import { scratch } from "../docs/project.ts";

const example = (path: string) => readFileSync(packageFile("examples", path), "utf8");
const operator = example("operator/greeting.ts");
const world = example("operator/world.yaml");
const shop = example("canary/shop.yaml");

function simulated(manifests: string, machine = operator) {
  const { folder } = scratch({ "a.yaml": manifests, "m.ts": machine });
  const flags = {
    filename: [join(folder, "a.yaml")],
    machines: [join(folder, "m.ts")],
    namespace: "default",
    seconds: 0,
  };
  return simulate(flags);
}

/** The message with which two files are refused, without their folder. */
async function refusal(manifests: string, machine?: string) {
  const error = await simulated(manifests, machine).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message.replaceAll(/\S*\/machine-\w+\//g, "");
}

describe("simulate", () => {
  const routemap = async (manifests: string) => {
    const { code, stdout } = await scratch().run(
      "watchkeeper simulate -f - --machines routemap -o json --expect-ready",
      manifests,
    );
    return { code, ...JSON.parse(stdout) };
  };

  test("honours the statuses in the files, and gives the route that would be written", async () => {
    const { code, actors, writes } = await routemap(shop);
    expect([code, actors[0].state]).toEqual([0, "ready.allVersions"]);
    const route = writes.find(({ kind }) => kind === "VirtualService");
    expect(route).toMatchObject({
      action: "create",
      body: { spec: { http: [{ route: [{ weight: 100 }, { weight: 0 }] }] } },
    });
    expect(await routemap(shop.replaceAll('status: "True"', 'status: "False"'))).toMatchObject({
      code: 1,
      ready: false,
      actors: expect.arrayContaining([expect.objectContaining({ state: "pending.noVersionAvailable" })]),
    });
  });

  test("honours a dump's uid, generation and deletion time", async () => {
    const dumped = world.replace("name: world", "name: world\n  uid: abc\n  generation: 7");
    const going = world.replace(
      "name: world",
      "name: going\n  deletionTimestamp: 2020-01-01T00:00:00Z\n  finalizers: [a.b/c]",
    );
    const { writes } = await simulated(`${dumped}---\n${going}`);
    expect(writes.filter(({ action }) => action === "create")).toMatchObject([
      { name: "world", body: { metadata: { ownerReferences: [{ uid: "abc" }] } } },
    ]);
    expect(writes[0]).toMatchObject({ body: { status: { observedGeneration: 7 } } });
  });

  test("prints no value of a Secret", async () => {
    const secrets = operator.replace('"ConfigMap"', '"Secret"').replace(" data:", " stringData:");
    const { stdout } = await scratch({ "m.ts": secrets, "a.yaml": world }).run(
      "watchkeeper simulate -f . --machines m.ts",
    );
    expect(stdout).toContain("(greeting): ready");
    expect(stdout).toMatch(/Would create Secret default\/world\n$/);
  });

  test.each([
    ["", "There are no objects in a.yaml"],
    ["a: [", "a.yaml:2"],
    ["apiVersion: v1\nkind: Pod", "metadata.name"],
    [`${world}---\n${world}`, "Greeting default/world is also at a.yaml:1"],
    [world.replace("Greeting", "Greting"), "None of the objects is managed by greeting"],
  ])("names what is wrong with %j", async (text, message) => {
    expect(await refusal(text)).toContain(message);
  });
});

test("a machine's JavaScript modules may come with another copy of the package than the daemon's", async () => {
  const { folder, run } = scratch({
    "a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    "helper.mjs": `
      import { source, Unknown } from "watchkeeper";
      export const names = source({ kind: { apiVersion: "v1", kind: "ConfigMap" }, select: () => "theirs" });
      export const failing = () => { throw new Unknown("unknown", true); };
      export const isUnknown = (value) => value instanceof Unknown;`,
    "mine.mjs": `
      import { controller, source, statechart } from "watchkeeper";
      import { failing, isUnknown, names } from "./helper.mjs";
      const pending = { states: { deciding: { always: [{ target: "#ready" }] } } };
      const states = { pending, ready: { reason: (seen) => seen.join() }, finalizing: {}, deleted: {} };
      export default controller({
        name: "mine",
        manages: source({ kind: names.kind, select: () => "ours" }),
        chart: statechart().setup({ guards: {}, effects: {} }).createMachine({ id: "mine", states }),
        observe: (own, cluster) => ({ observation: [own, ...cluster.list(names), isUnknown(cluster.attempt(failing))] }),
      });`,
  });
  const copy = join(folder, "node_modules", "watchkeeper");
  for (const part of ["package.json", "dist"])
    cpSync(packageFile(part), join(copy, part), { recursive: true });
  symlinkSync(packageFile("node_modules"), join(copy, "node_modules"));
  const { stdout } = await run("watchkeeper simulate -f a.yaml --machines ./mine.mjs -o json");
  expect(JSON.parse(stdout).actors).toMatchObject([{ state: "ready", reason: "ours,theirs,true" }]);
});

describe("a user's file, outside any project", () => {
  const load = (files: Record<string, string>) =>
    scratch({ "a.yaml": world, ...files }).run(
      `watchkeeper simulate -f a.yaml --machines ./${Object.keys(files)[0]}`,
    );

  test.each(["ts", "mjs"])(
    "may be a workflow in a .%s file that awaits, and imports xstate and its neighbours",
    async (extension) => {
      const main = `import { workflow } from "watchkeeper";
      import { StateMachine } from "xstate";
      import greeting from "./greeting.ts";
      const name = await Promise.resolve(greeting.chart.machine instanceof StateMachine ? "ours" : "");
      export default workflow({ name, create: () => ({ controllers: [greeting] }) });`;
      const { stdout, stderr } = await load({ [`main.${extension}`]: main, "greeting.ts": operator });
      expect(stdout, stderr).toContain("Greeting default/world (greeting): ready");
    },
  );

  test.each([
    ["deleted: {},", "gone: {},", "top-level states must be exactly pending, ready, finalizing, deleted"],
    ['guard: "stale"', 'guard: "stail"', 'pending.deciding uses "stail", which is not a guard'],
    ["export default", "export const greeting =", "The default export of m.ts must be controller("],
    ["export default", 'export default { name: "w", create: () => ({}) }; const c =', "needs a create()"],
    ['name: "greeting"', 'name: "My Greeting"', 'is called "My Greeting"'],
    ["const spec =", "const spec", "m.ts:4"],
    ['from "zod"', 'from "./absent.ts"', "Cannot find module './absent.ts'"],
  ])("is refused with the reason if %s becomes %s", async (right, wrong, message) => {
    expect(await refusal(world, operator.replace(right, wrong))).toContain(message);
  });
});

test("the tour holds on the embedded cluster", async () => {
  const { code, stdout, stderr } = await scratch().run("watchkeeper demo --embedded --exit");
  expect(stdout, stderr).toMatch(/embedded cluster.*Every step held/s);
  expect(code).toBe(0);
});
