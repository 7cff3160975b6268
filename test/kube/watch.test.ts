import { expect, onTestFinished, test } from "vitest";
import { Client } from "../../src/kube/client.ts";
import { Feed } from "../../src/kube/feed.ts";
import { View } from "../../src/kube/view.ts";
import { systemClock } from "../../src/time/clock.ts";

const resource = {
  group: "",
  version: "v1",
  apiVersion: "v1",
  kind: "ConfigMap",
  plural: "configmaps",
  namespaced: true,
};
const object = (name, version, uid = name) => ({
  metadata: { name, uid, resourceVersion: String(version) },
  data: `${uid}@${version}`,
});
const page = (version, items, next?) => ({
  body: { metadata: { resourceVersion: String(version), continue: next }, items },
});
const events = (...lines) => ({ lines });
const expired = { type: "ERROR", object: { kind: "Status", code: 410 } };

/** A feed on a server that gives these answers in order, and then holds a watch open. Pauses take no time. */
function feedOn(...script) {
  const [requests, pauses, changes] = [[], [], []];
  let emit;
  const transport = {
    server: "scripted",
    close() {},
    async send(request) {
      requests.push(request);
      const step = script.shift();
      if (step instanceof Error) throw step;
      if (step && !step.lines)
        return { status: 200, warnings: [], ...step, body: step.text ?? JSON.stringify(step.body) };
      request.stream.opened();
      emit = (line) => request.stream.line(JSON.stringify(line));
      if (!step) return new Promise(() => {});
      step.lines.forEach(emit);
      if (step.failure) throw step.failure;
      return { status: 200, body: "", warnings: [] };
    },
  };
  const clock = {
    ...systemClock,
    random: () => 0,
    after: (ms, action) => (pauses.push(ms), systemClock.after(0, action)),
  };
  const feed = new Feed(new Client(transport), clock, { resource }, () => {});
  const changed = ({ before, after }) => changes.push(`${before?.value} → ${after?.value}`);
  const view = new View({ select: ({ data }) => data }, { changed, synced() {} });
  feed.add(view);
  onTestFinished(() => feed.stop());
  return {
    feed,
    requests,
    pauses,
    changes,
    emit: (type, item) => emit({ type, object: item }),
    values: () => [...view.entries.values()].map(({ value }) => value),
    lists: () => requests.filter(({ stream }) => !stream).length,
    played: (count = script.length + 1) => expect.poll(() => requests.length).toBe(count),
  };
}

test("a watch backs off through refusals, relists once after a 410, and reports what it missed", async () => {
  const run = feedOn(
    page(5, [object("a", 1), object("b", 2), object("c", 3)]),
    new Error("connect ECONNREFUSED"),
    { status: 403, body: { kind: "Status", message: "forbidden" } },
    { status: 429, text: "Too many requests", retryAfter: "7" },
    events(expired),
    page(9, [object("a", 1), object("c", 8, "c2")]),
  );
  await run.played();
  expect(run.pauses).toEqual([250, 500, 7000, 2000]);
  expect([run.lists(), run.feed.error]).toEqual([2, undefined]);
  expect(run.changes).toEqual(["b@2 → undefined", "c@3 → c2@8"]);
});

test("a list whose second page is 410 starts over, and its first page deletes nothing", async () => {
  const run = feedOn(
    page(5, [object("a", 1), object("b", 2)]),
    events(expired),
    page(6, [object("a", 1)], "more"),
    { status: 410, body: { kind: "Status" } },
    page(7, [object("a", 1)], "more"),
    page(7, [object("b", 2)]),
  );
  await run.played();
  expect([run.changes, run.values()]).toEqual([[], ["a@1", "b@2"]]);
  expect(run.requests[4].path).not.toContain("continue");
});

test("a silent watch has a deadline 15 s after the server's, and resumes from the last version that it saw", async () => {
  const bookmark = { type: "BOOKMARK", object: { metadata: { resourceVersion: "8" } } };
  const run = feedOn(page(5, []), {
    ...events({ type: "ADDED", object: object("a", 6) }, bookmark),
    failure: new Error("no reply"),
  });
  await run.played();
  expect([run.requests[1].path, run.requests[1].timeoutMs]).toEqual([
    expect.stringContaining("timeoutSeconds=300"),
    315_000,
  ]);
  expect([run.requests[2].path, run.lists()]).toEqual([expect.stringContaining("resourceVersion=8"), 1]);
});

test("a lagging watch never takes a reply back in time", async () => {
  const run = feedOn(page(5, [object("a", 1), object("b", 2)]));
  await run.played();
  run.feed.accept(object("a", 10));
  run.feed.forget(undefined, "b", "b");
  run.emit("MODIFIED", object("a", 9));
  run.emit("MODIFIED", object("b", 11));
  expect(run.values()).toEqual(["a@10"]);
  run.emit("DELETED", object("b", 12));
  run.emit("ADDED", object("b", 13, "b2"));
  expect(run.values()).toEqual(["a@10", "b2@13"]);
});

test("a late reply never brings back an object that the watch has seen deleted", async () => {
  const run = feedOn(page(5, [object("a", 1)]));
  await run.played();
  run.emit("DELETED", object("a", 11));
  run.feed.accept(object("a", 10));
  expect(run.values()).toEqual([]);
});

test("a list from a restored etcd replaces everything, though its versions are older", async () => {
  const run = feedOn(
    page(50, [object("a", 40), object("b", 41)]),
    events(expired),
    page(7, [object("a", 3)]),
  );
  await run.played();
  expect(run.values()).toEqual(["a@3"]);
});

test("the pages of a watched kind are as long as the size of its objects allows", async () => {
  const large = (name) => ({ ...object(name, 1), notes: "x".repeat(100_000) });
  const run = feedOn(page(5, [large("a"), large("b")], "2"), page(5, [object("c", 1)], "3"), page(5, []));
  await run.played(4);
  expect(run.requests.slice(0, 3).map(({ path }) => /limit=(\d+)/.exec(path)[1])).toEqual([
    "50",
    "11",
    "500",
  ]);
});
