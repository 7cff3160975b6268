import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import {
  apply,
  diff,
  remove,
  type Decorator,
  type Options,
  type Result,
} from "../../../machines/apply/index.ts";
import { Client } from "../../../src/kube/client.ts";
import { Store } from "../../../src/store/store.ts";
import { eventually, type Fault } from "../../../src/testing/index.ts";
import { systemClock } from "../../../src/time/clock.ts";
import { useCluster } from "../../support/cluster.ts";
import {
  asYaml,
  clientFor,
  configMap,
  cronJob,
  definition,
  deployment,
  folderWith,
  namespaceNamed,
  object,
  secret,
  watchkeeper,
  widget,
  type Json,
} from "./fixtures.ts";

const cluster = useCluster();
const HOLD = { finalizers: ["example.com/backup"] };
const AVAILABLE = {
  observedGeneration: 1,
  replicas: 1,
  updatedReplicas: 1,
  readyReplicas: 1,
  availableReplicas: 1,
};
/** Backoffs and polls pass in a twentieth of the time. */
const clock = {
  ...systemClock,
  after: (ms: number, action: () => void) => systemClock.after(ms <= 8000 ? ms / 20 : ms, action),
};
const lines = (results: Result[]) => results.map(({ ref, outcome }) => `${ref.name} ${outcome}`);
const command = (args: string[], input?: Json[]) =>
  watchkeeper(cluster.plane, args, input, cluster.proxy.kubeconfig);

/** A namespace, and the library pointed at it through the proxy. */
async function space(defaults: Partial<Options> = {}) {
  const namespace = await cluster.namespace();
  const options = {
    client: clientFor(cluster.proxy.kubeconfig),
    defaultNamespace: namespace,
    clock,
    ...defaults,
  };
  const at = (manifest: Json) => ({ ...manifest, metadata: { namespace, ...manifest.metadata } });
  return {
    namespace,
    options,
    at,
    apply: async (objects: Json[], more?: Partial<Options>) =>
      lines(await apply(objects, { ...options, ...more }).results),
    live: (manifest: Json): Promise<Json> => cluster.api.get(at(manifest)),
  };
}

async function requestsOf(act: () => Promise<unknown>) {
  const from = cluster.proxy.requests.length;
  await act();
  const all = cluster.proxy.requests.slice(from);
  return { all, writes: all.filter(({ isWrite }) => isWrite) };
}

beforeAll(async () => {
  await apply([definition("Widget", "example.com")], { client: cluster.plane.client }).results;
});

describe("input", () => {
  test("every problem is listed by file and line, and nothing is written", async () => {
    const map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n";
    const after = (name: string) => ({
      annotations: { "config.kubernetes.io/depends-on": `/namespaces/default/ConfigMap/${name}` },
    });
    const folder = folderWith(cluster.plane, {
      "a.yaml": `${map}data:\n  enabled: yes\n---\nkind: Secret\n---\n${map}`,
      "b.yml": "a: [",
      "c.yaml": asYaml([
        object("autoscaling/v9", "HorizontalPodAutoscaler", "h"),
        configMap("", {}, { generateName: "x-" }),
        configMap("elsewhere", {}, { namespace: "other" }),
        configMap("loop", {}, after("loop")),
        configMap("orphan", {}, after("absent")),
        object("extensions/v1beta1", "deployment", "d"),
        configMap("fine"),
      ]),
      "notes.txt": "{{",
    });
    const { writes } = await requestsOf(async () => {
      const { code, stderr } = await command(["apply", "-n", "default", "-f", folder, "-f", "missing.yaml"]);
      expect(code).toBe(2);
      for (const problem of [
        "11 problems",
        "did you mean Deployment in apps/v1?",
        /a.yaml:1 \(document 1\): data.enabled is not a string; quote it/,
        /a.yaml:8: the object has no apiVersion/,
        /a.yaml:10 .*differs from its copy at .*a.yaml:1 /,
        /b.yml:\d+:\d+: /,
        /c.yaml:1 .*served at v2, v1/,
        /c.yaml:3 .*generateName/,
        /c.yaml:5 .*"other"/,
        /c.yaml:7 .*cycle/,
        /c.yaml:9 .*not in the input/,
        "missing.yaml: cannot read it: no such file or directory",
      ])
        expect(stderr).toMatch(problem);
    });
    expect(writes).toEqual([]);
  });

  test("a file gives the same objects however it was saved, and equal copies are one", async () => {
    const { namespace, live } = await space();
    const text =
      "# settings\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  since: 2001-12-14\n  at: 12:30\n  text: |\n    é\n    ---\n---\n";
    const data = { since: "2001-12-14", at: "12:30", text: "é\n---\n" };
    const crlf = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const exported = JSON.stringify(configMap("c", data, { uid: "u", resourceVersion: "1" }));
    const folder = folderWith(cluster.plane, {
      "a.yaml": text,
      "b.yaml": crlf,
      "c.YML": Buffer.from(crlf, "utf16le"),
      "d.json": exported,
    });
    expect(await command(["apply", "-n", namespace, "-f", folder])).toEqual({
      code: 0,
      stdout: "configmap/c created\n",
      stderr: "",
    });
    expect((await live(configMap("c"))).data).toEqual(data);
    expect(await command(["diff", "-n", namespace, "-f", folder])).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
  });

  test("prune refuses input that may have missed manifests", async () => {
    const [empty, nested] = [
      folderWith(cluster.plane, {}),
      folderWith(cluster.plane, { "a.yaml": asYaml([configMap("a")]) }),
    ];
    mkdirSync(join(nested, "sub"));
    writeFileSync(join(nested, "sub/b.yaml"), asYaml([configMap("b")]));
    const { writes } = await requestsOf(async () => {
      for (const [path, cause] of [
        [empty, "no objects"],
        [`${empty}x`, "no such file"],
        [nested, "add -R"],
      ] as const)
        expect(await command(["apply", "--prune", "--applyset", "s", "-f", path])).toMatchObject({
          code: 2,
          stderr: expect.stringContaining(cause),
        });
    });
    expect(writes).toEqual([]);
    expect((await command(["apply", "--dry-run", "--prune", "--applyset", "s", "-Rf", nested])).stdout).toBe(
      "configmap/a created (dry run)\nconfigmap/b created (dry run)\n",
    );
  });
});

describe("writing", () => {
  test("a custom resource, its CRD and its Namespace need one run, and a dry run of them passes", async () => {
    const input = [
      object("a.example.com/v1", "Thing", "t", { metadata: { namespace: "things" } }),
      definition("Thing", "a.example.com"),
      namespaceNamed("things"),
    ];
    const state = join(cluster.plane.folder, "apply.db");
    const dry = await command(["apply", "--dry-run", "--state", state], input);
    expect(dry).toMatchObject({ code: 0, stderr: expect.stringContaining("Unvalidated") });
    expect(await cluster.api.get(input[2])).toBeUndefined();
    const real = await command(["apply", "--state", state], input);
    expect(real).toMatchObject({ code: 0, stdout: dry.stdout.replaceAll(" (dry run)", "") });
    expect(real.stdout).toMatch(/namespace\/things created\nthing.a.example.com\/t created\n$/);
    const store = new Store(state);
    expect(store.steps("apply", "a.example.com/Thing/things/t")).toMatchObject([
      { to: "pending.blocked" },
      { to: "pending.applying" },
      { to: "ready.created", effects: [{ type: "create", status: 201 }] },
    ]);
    expect(store.find("apply-dry-run", "/Namespace//things")).toMatchObject({ state: "ready.created" });
    store.close();
  });

  test("delete refuses --prune, which would spare nothing", async () => {
    expect(await command(["delete", "--applyset", "shop", "--prune"], [])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("unknown option '--prune'"),
    });
  });

  test("a 450 kB CRD is created and loses its short names; one whose name is taken fails", async () => {
    const it = await space();
    const big = (names: Json) => definition("Big", "b.example.com", names, "x".repeat(450_000));
    expect(await it.apply([big({ shortNames: ["bg"] })])).toEqual(["bigs.b.example.com created"]);
    expect(await it.apply([big({})])).toEqual(["bigs.b.example.com configured"]);
    expect((await it.live(big({}))).spec.names.shortNames).toBeUndefined();
    expect(await it.apply([definition("Other", "b.example.com", { singular: "big" })])).toEqual([
      "others.b.example.com failed",
    ]);
  });

  test("nothing rolls out over a rejected ConfigMap, unless it asks to go before", async () => {
    const it = await space();
    const early = deployment("early", {
      annotations: { "mia-platform.eu/apply-before-kinds": "Job, ConfigMap" },
    });
    expect(
      await it.apply([deployment("web"), configMap("bad", { "a b": "" }), configMap("good"), early]),
    ).toEqual(["early created", "bad failed", "good created", "web skipped"]);
  });

  test("a key that leaves stringData goes, another writer's stays, and the next run writes nothing", async () => {
    const it = await space();
    await it.apply([secret("s", { a: "first", b: "second" })]);
    await cluster.api.patch(it.at(secret("s", {})), { stringData: { x: "third" } });
    await it.apply([secret("s", { a: "first" })]);
    const { data, metadata } = await it.live(secret("s", {}));
    expect(data).toEqual({ a: btoa("first"), x: btoa("third") });
    expect(JSON.stringify(metadata)).not.toMatch(new RegExp(`first|${btoa("first")}`));
    expect((await requestsOf(() => it.apply([secret("s", { a: "first" })]))).writes).toEqual([]);
  });

  test("a Service keeps its UDP node port when TCP is added on the same port", async () => {
    const it = await space();
    const dns = (...protocols: string[]) =>
      object("v1", "Service", "dns", {
        spec: {
          type: "NodePort",
          ports: protocols.map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol })),
        },
      });
    await it.apply([dns("UDP")]);
    const [udp] = (await it.live(dns())).spec.ports;
    await it.apply([dns("TCP", "UDP")]);
    expect((await it.live(dns())).spec.ports).toEqual([expect.objectContaining({ protocol: "TCP" }), udp]);
  });

  test("100 objects cost a write each, then a few reads, then one write", async () => {
    const it = await space();
    const input = Array.from({ length: 25 }, (_, i) => [
      configMap(`o${i}`, { a: "0" }),
      secret(`o${i}`, { a: "0" }),
      deployment(`o${i}`),
      widget(`o${i}`),
    ]).flat();
    expect((await requestsOf(() => it.apply(input))).all).toHaveLength(106);
    const again = await requestsOf(() => it.apply(input));
    expect([again.all.length, again.writes.length]).toEqual([9, 0]);
    const edited = await requestsOf(() => it.apply([configMap("o0", { a: "1" }), ...input.slice(1)]));
    expect([edited.all.length, edited.writes.length]).toEqual([10, 1]);
    cluster.intercept(({ query }) => (query.has("limit") ? { status: 403 } : undefined));
    expect((await it.apply(input)).filter((line) => !line.endsWith("unchanged"))).toEqual(["o0 configured"]);
  });

  test("faults are retried from the read, five times at most", async () => {
    const it = await space();
    const faults: Fault[] = [{ status: 429 }, "reset", { status: 409 }, { status: 503 }, "loseReply"];
    cluster.intercept(({ isWrite, body }) =>
      body.includes("doomed") ? { status: 500 } : isWrite ? faults.shift() : undefined,
    );
    expect(await it.apply([configMap("c")])).toEqual(["c created"]);
    faults.push({ status: 404 });
    expect(await it.apply([configMap("c", { a: "1" })])).toEqual(["c configured"]);
    const { writes } = await requestsOf(async () =>
      expect(await it.apply([configMap("doomed")])).toEqual(["doomed failed"]),
    );
    expect(writes).toHaveLength(6);
  });

  test("without the OpenAPI document an object fails, and no patch is guessed", async () => {
    const it = await space();
    await it.apply([deployment("web")]);
    cluster.intercept(({ path }) => (path.startsWith("/openapi") ? { status: 403 } : undefined));
    expect(await it.apply([deployment("web", {}, "app:2")])).toEqual(["web failed"]);
  });

  test("an object that is being deleted is awaited, then created", async () => {
    const it = await space();
    await cluster.api.delete(await cluster.api.create(it.at(configMap("c", {}, HOLD))));
    const { actors, results } = apply([configMap("c")], it.options);
    await eventually(() => actors[0]?.state === "pending.awaitingDeletion");
    await cluster.api.patch(it.at(configMap("c")), { metadata: { finalizers: null } });
    expect(lines(await results)).toEqual(["c created"]);
  });

  test("the namespace is created only if asked for and missing", async () => {
    const it = await space({ namespace: "ensured" });
    expect(await it.apply([configMap("c")])).toEqual(["c failed"]);
    expect(await it.apply([configMap("c")], { ensureNamespace: true })).toEqual([
      "ensured created",
      "c created",
    ]);
    expect(await it.apply([configMap("c")], { ensureNamespace: true })).toEqual(["c unchanged"]);
  });

  test("the server's warning about a read is passed on", async () => {
    const it = await space();
    const endpoints = object("v1", "Endpoints", "old");
    await it.apply([endpoints]);
    const { stdout, stderr } = await command(["apply", "-n", it.namespace], [endpoints]);
    expect(stdout).toBe("endpoints/old unchanged\n");
    expect(stderr).toMatch(/^warning: stdin:1 \(document 1\): endpoints\/old: .*deprecated/);
  });

  test("an unvalidated Secret shows no value, wherever it was typed", async () => {
    const it = await space({ namespace: "absent", ensureNamespace: true });
    const values = { password: "hunter2" };
    const typed = object("v1", "Secret", "s", { stringdata: values, metadata: { stringData: values } });
    const results = await diff([typed], it.options).results;
    expect(results[1]?.diff).toContain("+stringdata: '***'");
    expect(JSON.stringify(results)).not.toContain("hunter2");
  });

  test("an interrupt before the first write leaves the set unclaimed", async () => {
    const it = await space({ applySet: "s", prune: true, signal: AbortSignal.abort() });
    expect((await requestsOf(() => it.apply([configMap("c")]))).writes).toEqual([]);
  });

  test("a signal decides the exit code, even while discovery is failing", async () => {
    cluster.intercept(({ path }) => {
      if (path !== "/apis") return undefined;
      if (!running.child.killed) running.child.kill("SIGINT");
      return { status: 503 };
    });
    const running = command(["apply"], [configMap("c")]);
    expect((await running).code).toBe(130);
  });

  test("at SIGTERM the request in flight finishes, and no other starts", async () => {
    const { namespace } = await space();
    cluster.intercept(async ({ isWrite }) => {
      if (!isWrite) return undefined;
      running.child.kill("SIGTERM");
      return new Promise<undefined>((resolve) => setTimeout(resolve, 500));
    });
    const running = command(["apply", "-n", namespace], [configMap("c"), deployment("web")]);
    expect(await running).toMatchObject({
      code: 143,
      stdout: "configmap/c created\ndeployment.apps/web skipped\n",
    });
  });
});

describe("decorators", () => {
  test("the last is outermost, a throw fails one object, and the input is not changed", async () => {
    const it = await space();
    const append =
      (text: string): Decorator =>
      (next) =>
      (manifest: Json, context) => {
        if (manifest.metadata.name === "throws") throw new Error("no");
        if (manifest.metadata.name === "renamed") manifest.metadata.name = "other";
        manifest.data.order += text;
        return next(manifest, context);
      };
    const input = ["c", "throws", "renamed"].map((name) => configMap(name, { order: "" }));
    expect(await it.apply(input, { decorators: [append("inner"), append("outer ")] })).toEqual([
      "c created",
      "throws failed",
      "renamed failed",
    ]);
    expect([(await it.live(input[0])).data.order, input[0].data.order]).toEqual(["outer inner", ""]);
  });

  test("an object deployed once keeps its data, joins a set, and is not pruned", async () => {
    const it = await space();
    const once = (value: string) =>
      configMap("c", { value }, { annotations: { "mia-platform.eu/deploy": "once" } });
    await it.apply([once("1")]);
    expect(await it.apply([once("2")], { applySet: "s", prune: true })).toEqual(["c skipped"]);
    expect(await it.live(once(""))).toMatchObject({
      data: { value: "1" },
      metadata: { labels: { "applyset.kubernetes.io/part-of": expect.any(String) } },
    });
  });

  test.for([false, true])(
    "one Job ever runs, wherever the run dies (server-side: %s)",
    async (serverSide) => {
      for (let survived = 1; survived <= 5; survived++) {
        const it = await space({ serverSide });
        const jobs = (): Promise<Json[]> => cluster.api.list({ group: "batch", kind: "Job" }, it.namespace);
        const ran: Json[] = [];
        const finishJobs = async () => {
          for (const job of await jobs())
            if (!job.spec.suspend) await cluster.api.delete(ran[ran.push(job) - 1], "Background");
        };
        const [death, { transport }] = [new AbortController(), it.options.client];
        let writes = 0;
        const send: typeof transport.send = async (request) => {
          const reply = await transport.send(request);
          if (request.method !== "GET" && ++writes === survived) death.abort();
          death.signal.throwIfAborted();
          return reply;
        };
        await it.apply([cronJob("report")], {
          client: new Client({ server: "", send, close() {} }),
          signal: death.signal,
        });
        for (const schedule of ["0 3 * * *", "0 4 * * *"]) {
          await finishJobs();
          expect(await it.apply([cronJob("report", schedule)])).not.toContain("report failed");
        }
        await finishJobs();
        expect([ran.length, await jobs()], `after ${survived} writes`).toEqual([1, []]);
        expect(ran[0].metadata).toMatchObject({
          name: expect.stringMatching(/^report-[\da-f]{10}$/),
          labels: { a: "1" },
          annotations: { b: "2" },
        });
        expect((await it.live(cronJob("report"))).metadata.annotations).not.toHaveProperty([
          "watchkeeper.dev/autocreate",
        ]);
      }
    },
  );

  test("a Job is reported only once it has started", async () => {
    const it = await space();
    const interrupt = new AbortController();
    cluster.intercept(({ path }) => {
      if (path.endsWith("/jobs")) interrupt.abort();
      return undefined;
    });
    const [cut] = await apply([cronJob("report")], { ...it.options, signal: interrupt.signal }).results;
    expect([cut?.outcome, cut?.job]).toEqual(["created", undefined]);
    expect((await apply([cronJob("report")], it.options).results)[0]?.job).toMatch(/^report-/);
  });

  test("a diff lists the Job, and a rejected CronJob gets none", async () => {
    const it = await space();
    expect((await diff([cronJob("report")], it.options).results)[0]?.job).toMatch(/^report-/);
    const fresh = { ...it.options, namespace: `${it.namespace}-new`, ensureNamespace: true };
    expect((await diff([cronJob("report")], fresh).results)[1]).toMatchObject({
      unvalidated: true,
      job: expect.stringMatching(/^report-/),
    });
    expect(await it.apply([cronJob("report", "never")])).toEqual(["report failed"]);
    expect(await cluster.api.list({ group: "batch", kind: "Job" }, it.namespace)).toEqual([]);
  });
});

describe("waiting", () => {
  test.for(["watching", "polling"])("a dependency, then everything, is awaited by %s", async (mode) => {
    const it = await space({ wait: true });
    if (mode === "polling") cluster.intercept(({ isWatch }) => (isWatch ? { status: 403 } : undefined));
    const after = {
      annotations: { "config.kubernetes.io/depends-on": `apps/namespaces/${it.namespace}/Deployment/db` },
    };
    const { all } = await requestsOf(async () => {
      const { actors, results } = apply([deployment("web", after), deployment("db")], it.options);
      await eventually(() => actors[1]?.reason.endsWith("/db to be ready."));
      expect(await it.live(deployment("web"))).toBeUndefined();
      await cluster.api.patchStatus(it.at(deployment("db")), AVAILABLE);
      await eventually(() => actors[1]?.state === "pending.progressing");
      await cluster.api.patchStatus(it.at(deployment("web")), AVAILABLE);
      expect((await results).map(({ state }) => state)).toEqual(["ready.created", "ready.created"]);
    });
    expect(all.filter(({ isWatch }) => isWatch)).toHaveLength(1);
  });

  test("a timeout names each unready object, exits with 3, and prunes nothing", async () => {
    const it = await space();
    await it.apply([configMap("old")], { applySet: "s" });
    const { code, stderr } = await command(
      ["apply", "-n", it.namespace, "--wait", "--timeout", "6s", "--applyset", "s", "--prune"],
      [deployment("web")],
    );
    expect([code, stderr]).toEqual([
      3,
      expect.stringMatching(/deployment.apps\/web: Timed out. Its controller/),
    ]);
    expect(await it.live(configMap("old"))).toBeDefined();
  });

  test("a rollout that has given up fails at once, and a claim that waits for its Pod does not hold the run", async () => {
    const it = await space({ wait: true });
    const { actors, results } = apply(
      [
        object("storage.k8s.io/v1", "StorageClass", "lazy", {
          provisioner: "example.com/disk",
          volumeBindingMode: "WaitForFirstConsumer",
        }),
        object("v1", "PersistentVolumeClaim", "disk", {
          spec: {
            storageClassName: "lazy",
            accessModes: ["ReadWriteOnce"],
            resources: { requests: { storage: "1Gi" } },
          },
        }),
        deployment("web"),
      ],
      it.options,
    );
    await eventually(() => actors[2]?.state === "pending.progressing");
    const conditions = [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" }];
    await cluster.api.patchStatus(it.at(deployment("web")), { observedGeneration: 1, conditions });
    expect(lines(await results)).toEqual(["lazy created", "disk created", "web failed"]);
  });
});

describe("prune and delete", () => {
  const set = { applySet: "configmaps/shop", prune: true };
  const inventory = async (it: { live: (manifest: Json) => Json }) => {
    const { annotations } = (await it.live(configMap("shop"))).metadata;
    return ["contains-group-kinds", "additional-namespaces"].map(
      (key) => annotations[`applyset.kubernetes.io/${key}`],
    );
  };

  test("a rename to an invalid object deletes nothing", async () => {
    const it = await space(set);
    await it.apply([configMap("old")]);
    const args = ["apply", "-n", it.namespace, "--prune", "--applyset", set.applySet];
    expect(await command(args, [configMap("New!")])).toMatchObject({
      code: 1,
      stdout: "configmap/New! failed\n",
    });
    expect(await it.live(configMap("old"))).toBeDefined();
  });

  test("the last member in a namespace is pruned, and nothing outside the set", async () => {
    const [it, other] = [await space(set), await space()];
    const away = other.at(secret("away", { a: "hunter2" }));
    await it.apply([configMap("home"), away]);
    expect(await inventory(it)).toEqual(["ConfigMap,Secret", other.namespace]);
    await other.apply([secret("stranger", {})]);
    const { labels } = (await other.live(away)).metadata;
    const copy = { body: secret("copied-label", {}, { labels }), query: { fieldManager: "a-controller" } };
    await cluster.plane.client.request("POST", `/api/v1/namespaces/${other.namespace}/secrets`, copy);
    const [, shown] = await diff([configMap("home")], it.options).results;
    expect(shown?.diff).toContain("-  a: '***'");
    expect(await it.apply([configMap("home")])).toEqual(["home unchanged", "away pruned"]);
    expect((await cluster.api.list(away, other.namespace)).map(({ metadata }) => metadata.name)).toEqual([
      "copied-label",
      "stranger",
    ]);
    expect(await inventory(it)).toEqual(["ConfigMap", ""]);
  });

  test("a member that changes version is patched, and a terminating one counts as pruned but stays recorded", async () => {
    const it = await space(set);
    const scaler = (version: string) =>
      object(`autoscaling/${version}`, "HorizontalPodAutoscaler", "h", {
        spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
      });
    await it.apply([scaler("v1"), configMap("held", {}, HOLD)]);
    await cluster.api.delete(it.at(configMap("held")));
    expect(await it.apply([scaler("v2")])).toEqual(["h configured", "held pruned"]);
    expect(await inventory(it)).toEqual(["ConfigMap,HorizontalPodAutoscaler.autoscaling", ""]);
  });

  test("what is annotated, cascades or is still needed is retained", async () => {
    const it = await space(set);
    const inside = configMap("inside", {}, { namespace: "needed" });
    const kept = configMap("kept", {}, { annotations: { "watchkeeper.dev/prune": "false" } });
    await it.apply([namespaceNamed("needed"), namespaceNamed("spare"), inside, kept]);
    expect(await it.apply([inside])).toEqual([
      "inside unchanged",
      "kept skipped",
      "needed skipped",
      "spare skipped",
    ]);
    expect(await it.apply([inside], { allowCascade: true })).toEqual([
      "inside unchanged",
      "kept skipped",
      "needed skipped",
      "spare pruned",
    ]);
  });

  test("a list that fails, or a later run, withholds prune", async () => {
    const it = await space(set);
    await it.apply([configMap("old")]);
    const lift = cluster.intercept(({ query }) => (query.has("labelSelector") ? { status: 403 } : undefined));
    expect(await it.apply([configMap("new")])).toEqual(["new created", "shop failed"]);
    lift();
    const overtaken: Decorator = (next) => async (manifest, context) => {
      await it.apply([configMap("newer")], { prune: false });
      return next(manifest, context);
    };
    expect(await it.apply([configMap("new")], { decorators: [overtaken] })).toEqual([
      "new unchanged",
      "shop failed",
    ]);
    expect([await it.live(configMap("old")), await it.live(configMap("newer"))]).not.toContain(undefined);
  });

  test("another set's member, another tool's parent and a plain object are refused", async () => {
    const it = await space(set);
    await it.apply([configMap("c")]);
    expect(await it.apply([configMap("c")], { applySet: "second" })).toEqual(["c failed"]);
    expect(await it.apply([configMap("c")], { applySet: "second", takeOver: true })).toEqual([
      "c configured",
    ]);
    await expect(it.apply([configMap("d")], { applySet: "configmaps/c", takeOver: true })).rejects.toThrow(
      "is not the parent",
    );
    await cluster.api.patch(it.at(configMap("shop")), {
      metadata: { annotations: { "applyset.kubernetes.io/tooling": "kubectl/v1.34.3" } },
    });
    await expect(it.apply([configMap("d")])).rejects.toThrow("--take-over");
  });

  test("what a custom resource needs stays until it is gone, and a timeout names its finalizer", async () => {
    const metadata = { namespace: "leaving" };
    const input = [
      widget("w", {}, { ...metadata, ...HOLD }),
      object("v1", "ServiceAccount", "operator", { metadata }),
      namespaceNamed("leaving"),
    ];
    const it = await space();
    await it.apply(input);
    expect(await command(["delete", "--timeout", "6s"], input)).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/Timed out.*example.com\/backup/),
    });
    for (const manifest of input.slice(1))
      expect((await it.live(manifest)).metadata).not.toHaveProperty("deletionTimestamp");

    const { actors, results } = remove(
      [...input.slice(0, 2), object("none.example.com/v1", "Nothing", "n")],
      it.options,
    );
    await eventually(() => actors[0]?.state === "finalizing.awaitingFinalizers");
    await cluster.api.patch(input[0], { metadata: { finalizers: null } });
    expect((await results).map(({ state }) => state)).toEqual([
      "deleted.removed",
      "deleted.alreadyGone",
      "deleted.removed",
    ]);
  });

  test("deleting a set takes its members, its parent, and last its Namespace", async () => {
    const it = await space({ applySet: "shop", namespace: "whole" });
    await it.apply([deployment("web"), configMap("c"), namespaceNamed("whole")]);
    const deleting = async (more: Partial<Options>) =>
      lines(await remove([], { ...it.options, ...more }).results);
    const everything = ["web deleted", "c deleted", "shop deleted", "whole deleted"];
    expect(await deleting({ dryRun: true })).toEqual(["web deleted", "c deleted", "whole skipped"]);
    expect(await deleting({ dryRun: true, allowCascade: true })).toEqual(everything);
    expect(await deleting({ wait: false, allowCascade: true })).toEqual(everything);
  });
});
