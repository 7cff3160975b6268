// Inputs of about the most that an object can hold. hostile.test.ts runs one group at a time, under its caps.
// Each case is named before it starts, so the last line of the output is the one that broke a cap.
import assert from "node:assert/strict";
import { readYaml, UserError } from "watchkeeper";
import { EmbeddedCluster } from "watchkeeper/testing";
import { render, TemplateError } from "watchkeeper/go-template";
import application from "../../dist/machines/application/index.js";
import { splitList } from "../../dist/machines/application/text.js";
import { nodeVersion } from "../../dist/machines/nodegroup/globals/version.js";
import nodegroup from "../../dist/machines/nodegroup/index.js";
import { canonicalQuantity } from "../../dist/machines/nodegroup/quantity.js";
import routemap from "../../dist/machines/routemap/index.js";
import subscription from "../../dist/machines/subscription/index.js";
import { parseUri } from "../../dist/machines/subscription/uri.js";
import { faultsOf } from "../../dist/machines/subscription/validate.js";
import { packageFile } from "../../dist/src/package.js";

const MIB = 2 ** 20;
const fill = (unit, size = MIB) => unit.repeat(size / unit.length);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const refused = (text, problem) => () => assert.throws(() => readYaml(text(), "f"), problem);
const LONG = `s: &s ${fill("x", MIB / 2)}\n`;

const yaml = {
  "aliases that multiply": refused(
    () => `a0: &a0 [x]\n${times(40, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join("\n")}`,
    /aliases/,
  ),
  "an alias of itself": refused(() => "&a [*a, *a]", /aliases/),
  "many aliases of a long string": refused(() => `${LONG}l: [${fill("*s,", MIB / 2)}]`, /aliases/),
  "many aliases of a long key": refused(
    () => `m: &m\n  ? ${fill("x", MIB / 2)}\n  : 1\nl: [${fill("*m,", MIB / 2)}]`,
    /aliases/,
  ),
  "a key made of aliases": refused(() => `${LONG}? [${"*s,".repeat(1000)}]\n: 1`, /aliases/),
  "many merges of a wide map": refused(
    () => `m: &m {${times(40_000, (i) => `k${i}: 1`).join()}}\nn: {<<: [${fill("*m,", MIB / 2)}]}`,
    /aliases|merge/,
  ),
  "nested lists": refused(() => fill("["), /deep/),
  "nested JSON": refused(() => fill('{"a":'), /deep/),
  "nested blocks": refused(() => fill("- "), /deep/),
};

/** Each may refuse its input, in its own way. */
const parsers = {
  uri: (text) => [text, `http://${text}`, `http://a/${text}`].map(parseUri),
  duration(text) {
    const retries = { backoffDelay: `P${text}`, timeout: `PT${text}S`, retryAfterMax: `-PT${text}S` };
    return [...faultsOf({ delivery: { retries } }, "default", false)];
  },
  quantity: (text) => canonicalQuantity(text, "milli"),
  version: (text) => [text, `1.2-${text}`].map((discovered) => nodeVersion({ discovered, apiServers: [] })),
  list: splitList,
  yaml: (text) => [text, `{"a":1}${text}`].map((one) => attempt(() => readYaml(one, "f"), UserError)),
  template: (text) =>
    [`{{${text}`, `{{printf "%${text}"}}`].map((one) => attempt(() => render("t", one, null), TemplateError)),
};
const UNITS = ["0", "1.", "a", " ", "@[", ":", "%", "../", '\\"'];
const text = Object.fromEntries(
  Object.entries(parsers).flatMap(([name, parse]) =>
    UNITS.map((unit) => [`${name} of ${unit}`, () => parse(`${fill(unit)}^`)]),
  ),
);

function attempt(parse, Refusal) {
  try {
    parse();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

/** The hostile object must end in `state`, and an ordinary one beside it must become what it would alone. */
const beside = (machine, crds, make, ordinary) => (hostile, state) => async () => {
  const cluster = new EmbeddedCluster();
  await cluster.api.install(packageFile(crds));
  for (const object of [make("hostile", hostile()), make("ordinary")]) await cluster.api.create(object);
  const daemon = cluster.start([machine]);
  await cluster.advance(10_000);
  const states = ["hostile", "ordinary"].map((name) => daemon.actor(machine.name, name).state);
  assert.deepEqual([...states, daemon.engine.services.store.problem], [state, ordinary, undefined]);
  const [longest] = cluster.network.writes.map(({ body }) => body.length).sort((a, b) => b - a);
  assert(longest < 1.5 * MIB, `a write of ${longest} bytes, which no server takes`);
  daemon.kill();
};
const VERSIONS = "versions: [{resources: []}]\n";
const ofRoutemap = beside(
  routemap,
  "examples/crds/routing.yaml",
  (name, strSpec = VERSIONS) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, labels: { "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" } },
    data: { strSpec },
  }),
  "ready.allVersions",
);
const templates = (count, template) =>
  `${VERSIONS}routingTemplates: {${times(count, (i) => `t${i}: {gvrShort: cm, template: ${template}}`).join()}}`;
const channel = { apiVersion: "messaging.knative.dev/v1", kind: "InMemoryChannel", name: "none" };
const ofSubscription = beside(
  subscription,
  "examples/crds/messaging.yaml",
  (name, uri = "http://a") => ({
    ...channel,
    name: undefined,
    kind: "Subscription",
    metadata: { name },
    spec: { channel, subscriber: { uri } },
  }),
  "pending.awaitingChannel",
);
const ofApplication = beside(
  application,
  "deploy/crds/application.yaml",
  (name, spec) => ({
    apiVersion: "app.k8s.io/v1beta1",
    kind: "Application",
    metadata: { name },
    spec: {
      selector: { matchLabels: { a: "b" } },
      componentKinds: [{ group: "", kind: "Service" }],
      ...spec,
    },
  }),
  "pending.noComponents",
);
const ofGroup = beside(
  nodegroup,
  "examples/crds/nodegroups.yaml",
  (name, spec) => ({
    apiVersion: "deckhouse.io/v1",
    kind: "NodeGroup",
    metadata: { name },
    spec: { nodeType: "Static", ...spec },
  }),
  "ready.published",
);

const machines = {
  "a routemap with an alias bomb": ofRoutemap(() => LONG + templates(100, "*s"), "pending.invalidSpec"),
  "a routemap of endless templates": ofRoutemap(
    () => templates(100, "'{{range 999999999}}{{end}}'"),
    "pending.templateError",
  ),
  "a routemap of templates that each make a megabyte": ofRoutemap(
    () => templates(100, `'{{printf "%1000000d" 1}}'`),
    "pending.templateError",
  ),
  "a routemap of very many versions": ofRoutemap(
    () => `versions: [${times(20_000, (i) => `{resources: [{gvrShort: cm, name: v${i}}]}`).join()}]`,
    "pending.invalidSpec",
  ),
  "a routemap of as many resources as it may list": ofRoutemap(
    () =>
      `versions: [${times(100, (i) => `{resources: [${times(10, (j) => `{gvrShort: cm, name: v${i}-${j}}`).join()}]}`).join()}]`,
    "pending.noVersionAvailable",
  ),
  "a Subscription with a vast URI": ofSubscription(() => `http://${fill("@[")}`, "pending.invalid"),
  "an Application with a vast selector": ofApplication(
    () => ({
      selector: { matchExpressions: [{ key: "a", operator: "In", values: times(100_000, (i) => `v${i}`) }] },
    }),
    "pending.invalidSelector",
  ),
  "an Application of very many kinds": ofApplication(
    () => ({ componentKinds: times(30_000, (i) => ({ group: "a.b", kind: `K${i}` })) }),
    "pending.invalidSelector",
  ),
  "a NodeGroup with very many labels": ofGroup(
    () => ({ nodeTemplate: { labels: Object.fromEntries(times(50_000, (i) => [`k${i}`, "v"])) } }),
    "ready.published",
  ),
};

for (const [name, run] of Object.entries({ yaml, text, machines }[process.argv[2]])) {
  console.log(name);
  await Promise.resolve(run());
}
