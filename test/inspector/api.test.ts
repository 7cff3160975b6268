import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { Hono } from "hono";
import { describe, expect, onTestFinished, test } from "vitest";
import { readToken, requireTokenBeyondLoopback } from "../../src/inspector/access.ts";
import { createApi } from "../../src/inspector/api.ts";
import { listen } from "../../src/inspector/listen.ts";
import { fileSubject } from "../../src/inspector/subject.ts";
import { queryString } from "../../src/inspector/wording.ts";
import { inspectJobs, TOKEN } from "./fixtures.ts";
import { job } from "./jobs.ts";

const pipeline = [
  job("deploy", "web", { after: "image" }),
  job("deploy", "worker", { after: "image" }),
  job("build", "image", { after: "source" }),
  job("build", "docs"),
];
const names = ({ actors }) => actors.map(({ name }) => name);

describe("the fleet", () => {
  test("is counted by state, and what waits is grouped by cause, the largest first", async () => {
    const { get } = await inspectJobs(pipeline);
    expect(await get("fleet")).toMatchObject({
      stuck: 3,
      machines: [
        { name: "build", total: 2, states: { ready: 1, "pending.waiting": 1 } },
        { name: "deploy", total: 2, states: { "pending.waiting": 2 } },
      ],
      causes: [
        { count: 2, blocker: { name: "image" } },
        { count: 1, blocker: { name: "source" } },
      ],
      health: { warnings: [], workflows: [{ name: "jobs", leading: true }] },
    });
    expect(await get("fleet", { namespace: "other" })).toMatchObject({ stuck: 0, causes: [], recent: [] });
  });

  test("of one namespace has its latest transitions, however busy another has been since", async () => {
    const prepare = ({ api }) => api.createNamespace("quiet");
    const { cluster, get } = await inspectJobs([job("build", "old", {}, "quiet")], { prepare });
    await get("fleet");
    for (let i = 0; i < 12; i++) await cluster.api.create(job("build", `new-${i}`));
    await cluster.advance(1000);
    const recent = async (namespace) =>
      (await get("fleet", { namespace })).recent.map(({ actor }) => actor.name);
    expect(await recent("quiet")).toEqual(["old"]);
    expect(await recent("default")).toHaveLength(10);
  });

  test("is filtered, searched and paged", async () => {
    const { get } = await inspectJobs(pipeline);
    expect(names(await get("actors", { machine: "build" }))).toEqual(["docs", "image"]);
    expect(names(await get("actors", { state: "pending" }))).toEqual(["image", "web", "worker"]);
    expect(names(await get("actors", { state: "pend" }))).toEqual([]);
    expect(names(await get("actors", { blocker: "/ConfigMap/default/image" }))).toEqual(["web", "worker"]);
    expect(names(await get("actors", { search: " SOURCE is" }))).toEqual(["image"]);
    const first = await get("actors", { order: "stuck", limit: 3 });
    const second = await get("actors", { order: "stuck", limit: 3, after: first.next });
    expect([names(first), names(second), second.next]).toEqual([["image", "web", "worker"], ["docs"], null]);
    expect((await get("actors", { limit: 0 })).error).toMatch(/limit/);
  });

  test("says why nothing is written in a dry run", async () => {
    const { get, idOf } = await inspectJobs([job("build", "a", { password: "x" })], { role: "dry-run" });
    expect((await get("fleet")).health.warnings).toEqual([expect.stringMatching(/jobs.*dry run/)]);
    expect((await get("actor", await idOf("a"))).held).toMatch(/dry run/);
  });

  test("says which watch is forbidden", async () => {
    const prepare = ({ network }) =>
      network.intercept(({ path }) =>
        path.endsWith("/configmaps") ? { status: 403, message: "forbidden" } : undefined,
      );
    const { health } = await (await inspectJobs([], { prepare })).get("fleet");
    expect(health.warnings).toEqual(
      ["build", "deploy"].map((name) => `Cannot watch ConfigMap/v1 with machine=${name}: forbidden`),
    );
    expect(health.watches[0]).toEqual({ label: "ConfigMap/v1 with machine=build", health: "down" });
  });
});

describe("an actor", () => {
  test("is followed across machines to its root blocker, and knows its readers", async () => {
    const { get, idOf } = await inspectJobs(pipeline);
    const web = await get("actor", await idOf("web"));
    expect(web.blockers).toMatchObject([
      { label: "ConfigMap default/image", actor: { machine: "build", state: "pending.waiting" } },
      { label: "ConfigMap default/source", missing: true },
    ]);
    expect(web.live.reads.items[0].actor.name).toBe("image");
    expect(web.pictured).toEqual({ "/ConfigMap/default/image": await idOf("image") });
    const { readers } = (await get("actor", await idOf("image"))).live;
    expect(readers.items.map(({ name }) => name).sort()).toEqual(["web", "worker"]);
  });

  test("links an item of its picture by uid, and never to a later object of that name", async () => {
    const { cluster, get, idOf } = await inspectJobs([job("build", "docs")]);
    const docs = await idOf("docs");
    await cluster.api.create(job("deploy", "web", { say: docs.key }));
    await cluster.advance(1000);
    const pictured = async () => (await get("actor", await idOf("web"))).pictured;
    expect(await pictured()).toEqual({ [docs.key]: docs });
    await cluster.api.delete(job("build", "docs"));
    await cluster.api.create(job("build", "docs"));
    await cluster.advance(1000);
    expect(await pictured()).toEqual({});
  });

  test("does not blame a blocker's actor that is not stuck itself", async () => {
    const { get, idOf } = await inspectJobs([job("deploy", "web", { after: "docs" }), job("build", "docs")]);
    const { blockers } = await get("actor", await idOf("web"));
    expect(blockers).toMatchObject([{ actor: { name: "docs", state: "ready" }, stuck: false }]);
  });

  test("in a cycle is followed once around", async () => {
    const { get, idOf } = await inspectJobs([
      job("build", "a", { after: "b" }),
      job("build", "b", { after: "a" }),
    ]);
    const { blockers } = await get("actor", await idOf("a"));
    expect(blockers.map(({ actor, cycle }) => [actor.name, cycle])).toEqual([
      ["b", false],
      ["a", true],
    ]);
  });

  test("shows its failure and next retry, and skips the backoff when asked", async () => {
    const prepare = ({ network }) =>
      network.intercept(({ isWrite }) =>
        isWrite ? { status: 429, headers: { "Retry-After": "20" } } : undefined,
      );
    const { cluster, get, idOf, url } = await inspectJobs([job("build", "a", { password: "x" })], {
      prepare,
    });
    const id = await idOf("a");
    const { failures } = await get("actor", id);
    expect(failures).toMatchObject([{ effect: "store" }]);
    expect(Date.parse(failures[0].retryAt) - cluster.clock.now()).toBeGreaterThan(15_000);
    expect((await fetch(`${url}/api/retry${queryString(id)}`, { method: "POST" })).status).toBe(204);
    await cluster.advance(1000);
    expect(cluster.network.requests.filter(({ isWrite }) => isWrite)).toHaveLength(2);
    expect((await get("history", id)).steps[0].triggers).toEqual([{ cause: "retry requested" }]);
  });

  test("keeps its history after its object is deleted", async () => {
    const { cluster, get, idOf } = await inspectJobs(pipeline);
    await cluster.api.delete(job("build", "docs"));
    await cluster.advance(1000);
    expect(names(await get("actors"))).not.toContain("docs");
    expect(names(await get("actors", { show: "retired", search: "doc" }))).toEqual(["docs"]);
    const id = await idOf("docs");
    expect(await get("actor", id)).toMatchObject({ state: "deleted", retired: true });
    expect(await get("history", { ...id, limit: 1 })).toMatchObject({
      steps: [{ from: "ready", to: "deleted", triggers: [{ cause: "deleted" }] }],
      more: true,
    });
  });

  test("has its picture cut short if it is long, and survives one that throws", async () => {
    const { get, idOf } = await inspectJobs([
      job("build", "a", { say: "many" }),
      job("build", "b", { say: "throw" }),
    ]);
    const { rows } = (await get("actor", await idOf("a"))).live.pictures[2];
    expect([rows.length, rows.at(-1)]).toEqual([201, [{ label: "and 800 more" }]]);
    expect((await get("actor", await idOf("b"))).live.pictures[0].roots[0].label).toBe("no picture today");
  });

  test("gives no Secret value to any answer or to the state file", async () => {
    const { daemon, get, idOf, state } = await inspectJobs([
      job("build", "a", { password: "hunter2hunter2" }),
    ]);
    const id = await idOf("a");
    const answers = await Promise.all(["fleet", "actors", "actor", "history"].map((name) => get(name, id)));
    expect(answers[3].steps[0].effects).toMatchObject([{ target: { kind: "Secret" }, status: 201 }]);
    await daemon.stop();
    expect(JSON.stringify(answers) + readFileSync(state, "latin1")).not.toMatch(/hunter2|aHVudGVy/);
  });
});

test("a state file in use gives the daemon's actors, blockers and charts, and follows its changes", async () => {
  const { cluster, get, idOf, state } = await inspectJobs(pipeline);
  const subject = fileSubject(state);
  onTestFinished(() => subject.reader().database.close());
  const api = createApi(subject);
  const read = async (name: string, query = {}) =>
    (await api.request(`/api/${name}${queryString(query)}`)).json();
  const id = await idOf("web");
  expect(await read("actors")).toEqual(await get("actors"));
  expect(await read("charts")).toEqual(await get("charts"));
  expect((await read("actor", id)).blockers.map(({ object }) => object.name)).toEqual(["image", "source"]);
  expect((await api.request(`/api/retry${queryString(id)}`, { method: "POST" })).status).toBe(404);

  await cluster.api.patch(job("build", "docs"), {
    metadata: { annotations: { "watchkeeper.dev/paused": "true" } },
  });
  await cluster.advance(1000);
  expect(names(await read("actors", { show: "paused" }))).toEqual(["docs"]);
});

describe("access", () => {
  async function statusOf(url: string, headers = {}, method = "GET") {
    const [reply] = await once(request(url, { headers, method }).end(), "response");
    return reply.resume().statusCode;
  }

  test("a foreign Host or Origin is refused, and a forwarded port is not", async () => {
    const { url } = await inspectJobs([]);
    for (const path of ["/", "/api/fleet", "/metrics"]) {
      expect(await statusOf(url + path, { host: "example.com" })).toBe(403);
      expect(await statusOf(url + path, { host: "127.0.0.1.example.com" })).toBe(403);
      expect(await statusOf(url + path, { host: "localhost:9999", origin: "http://localhost:9999" })).toBe(
        200,
      );
    }
    for (const origin of ["http://example.com", "http://127.0.0.1:1", "null"])
      expect(await statusOf(`${url}/api/retry`, { origin }, "POST")).toBe(403);
  });

  test("with a token, data needs it under any Host, and the probes do not", async () => {
    const { url } = await inspectJobs([], { env: { WATCHKEEPER_TOKEN: `${TOKEN}\n` } });
    for (const path of ["/api/actors", "/metrics"]) {
      expect(await statusOf(url + path)).toBe(401);
      expect(await statusOf(url + path, { authorization: `Bearer ${TOKEN}0` })).toBe(401);
      expect(await statusOf(url + path, { authorization: `Bearer ${TOKEN}`, host: "example.com" })).toBe(200);
    }
    expect(await statusOf(`${url}/api/retry`, {}, "POST")).toBe(401);
    expect(await statusOf(`${url}/healthz`)).toBe(200);
  });

  test("an address beyond loopback needs a token, and a short token is refused", () => {
    for (const host of ["0.0.0.0", "::", "192.0.2.1", "127.example.com"]) {
      expect(() => requireTokenBeyondLoopback(host, undefined)).toThrow(/WATCHKEEPER_TOKEN.*--probes/);
      expect(() => requireTokenBeyondLoopback(host, TOKEN)).not.toThrow();
    }
    expect(() => readToken({ WATCHKEEPER_TOKEN: "short" })).toThrow(/at least 16/);
  });

  test("a client that stops reading holds up neither the engine nor other clients", async () => {
    const { cluster, daemon, get, url } = await inspectJobs(pipeline);
    const listeners = daemon.engine.listeners.size;
    const socket = connect(Number(new URL(url).port), "127.0.0.1").pause();
    onTestFinished(() => socket.destroy());
    socket.on("error", () => {}).write("GET /api/fleet HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(200));
    await cluster.api.patch(job("build", "image"), { data: { done: "yes" } });
    await cluster.advance(1000);
    expect(names(await get("actors", { show: "stuck" }))).toEqual(["image"]);
    expect(daemon.engine.listeners.size).toBe(listeners);
  });

  test("pipelined requests are answered in turn, so a client that stops reading has one answer held", async () => {
    let made = 0;
    const app = new Hono()
      .get("/large", (c) => c.text(`${++made}`.repeat(2 ** 24)))
      .get("/made", (c) => c.json(made));
    const http = await listen(app, { host: "127.0.0.1", port: 0 });
    onTestFinished(() => http.close());
    const socket = connect(Number(new URL(http.url).port), "127.0.0.1");
    onTestFinished(() => socket.destroy());
    socket.on("error", () => {}).write("GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(3));
    await once(socket, "readable");
    const count = async () => (await fetch(`${http.url}/made`)).json();
    expect(await count()).toBe(1);
    socket.resume();
    await expect.poll(count, { timeout: 20_000 }).toBe(3);
  });
});
