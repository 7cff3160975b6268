import { join } from "node:path";
import { expect, test } from "vitest";
import { nextBatch, writeOf } from "../../../machines/subscription/channel/batch.ts";
import { channel } from "../../../machines/subscription/channel/index.ts";
import { clusterDomain } from "../../../machines/subscription/knative.ts";
import { specOf } from "../../../machines/subscription/spec.ts";
import { formatUri, parseUri, resolveUri } from "../../../machines/subscription/uri.ts";
import { faultsOf } from "../../../machines/subscription/validate.ts";
import { readCase } from "../../support/corpus.ts";

test.for(readCase(join(import.meta.dirname, "recorded/validation.yaml")))(
  "validation: $name",
  ({ spec, invalid }) => {
    expect([...faultsOf(specOf(spec), "demo", false)].map(({ path }) => path).sort()).toEqual(invalid);
  },
);

test.for([
  ["g", "http://a/b/c/g"],
  ["./g/.", "http://a/b/c/g/"],
  ["..", "http://a/b/"],
  ["../../../g", "http://a/g"],
  ["//h/x/../y", "http://h/y"],
  ["?y", "http://a/b/c/d;p?y"],
  ["#s", "http://a/b/c/d;p?q#s"],
  ["é %41", "http://a/b/c/%C3%A9%20%41"],
])("%s resolves by RFC 3986", ([reference, resolved]) => {
  expect(formatUri(resolveUri(parseUri("http://a/b/c/d;p?q")!, parseUri(reference)!))).toBe(resolved);
});

test.for(["http://a/%zz", "http://a b/", "http://a/\n", "http://a/\ud800", ":x"])(
  "%j is not a URI",
  (text) => {
    expect(parseUri(text)).toBeUndefined();
  },
);

test.for([
  [{ CLUSTER_DOMAIN: "set.example" }, "search svc.other", "set.example"],
  [{}, "nameserver 127.0.0.1\nsearch shop.svc.corp.example svc.corp.example. corp.example\n", "corp.example"],
  [{}, "search example.com", "cluster.local"],
])("the cluster domain for %j and %j", ([env, resolvConf, domain]) => {
  expect(clusterDomain(env, resolvConf)).toBe(domain);
});

test("a write replaces in place, appends, collapses duplicates and keeps foreign entries", () => {
  const entries = [{ uid: "a" }, { foreign: true }, { uid: "b" }, { uid: "a", old: true }, { uid: "c" }];
  const batch = [
    { uid: "new", entry: { uid: "new" } },
    { uid: "a", entry: { uid: "a", v: 2 } },
    { uid: "b", entry: null },
  ];
  expect(writeOf(entries, batch, []).subscribers).toEqual([
    { uid: "a", v: 2 },
    { foreign: true },
    { uid: "c" },
    { uid: "new" },
  ]);
});

test("after a refusal removals go first, then new changes, then each refused put alone when it is due", () => {
  const refused = (uid, entry, retryAt) => ({
    uid,
    entry,
    setback: { intent: entry, isolated: true, attempts: 1, retryAt },
  });
  const changes = [
    refused("r1", null, 0),
    refused("r2", null, 0),
    { uid: "new", entry: {} },
    refused("p1", {}, 5),
    refused("p2", {}, 1),
    refused("late", {}, 99),
  ];
  const next = (from) => nextBatch(changes.slice(from), (time) => time < 10).map(({ uid }) => uid);
  expect([next(0), next(2), next(3), next(5)]).toEqual([["r1", "r2"], ["new"], ["p2"], []]);
});

test("a channel's picture links each entry by uid, since its Subscription may be in another namespace", () => {
  const [{ rows }] = channel.picture({ entries: [{ uid: "1", name: "billing" }, {}], ours: {} });
  expect(rows.map(([first]) => first)).toEqual([
    { label: "billing", object: { uid: "1" } },
    { label: "(no uid)" },
  ]);
});
