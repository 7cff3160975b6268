import { describe, expect, test } from "vitest";
import { wishesOf } from "../../../machines/application/auto-create/wishes.ts";
import workflow from "../../../machines/application/index.ts";
import { componentKindsOf, fallbackOf, kindName } from "../../../machines/application/kinds.ts";
import { selectMember } from "../../../machines/application/members.ts";
import {
  keysOfLabels,
  keysOfSelector,
  matches,
  parseSelector,
} from "../../../machines/application/selector.ts";
import { kappnavConfigs, sectionSchema } from "../../../machines/application/settings.ts";
import { splitList } from "../../../machines/application/text.ts";
import { createWorkflows } from "../../../src/cli/workflows.ts";
import { readCase } from "../../support/corpus.ts";
import { objectsIn, recorded } from "./fixtures.ts";

const { deployment, kappnavConfig, of } = objectsIn("shop");

describe("selectors", () => {
  const cases = readCase(recorded("selectors.yaml"));

  test("match as kAppNav's do", () => {
    expect(cases).toHaveLength(105);
    expect(
      cases.filter(({ selector, labels, member }) => matches(parseSelector(selector), labels) !== member),
    ).toEqual([]);
  });

  test("find every match once, through whichever requirement is looked up", () => {
    for (const { selector, labels } of cases.filter(({ member }) => member)) {
      for (const keys of keysOfSelector(parseSelector(selector), "shop")) {
        expect(keys.filter((key) => keysOfLabels(labels, "shop").includes(key))).toHaveLength(1);
      }
    }
  });

  test("do not take a property of every object for a label", () => {
    expect(
      matches(parseSelector({ matchExpressions: [{ key: "constructor", operator: "Exists" }] }), {}),
    ).toBe(false);
  });

  test.for([
    [
      { matchExpressions: [{ key: "a", operator: "in", values: ["b"] }] },
      "spec.selector.matchExpressions.0.operator",
    ],
    [
      { matchLabels: "a=b", matchExpressions: [{ key: "a", operator: "Exists" }] },
      "spec.selector.matchLabels",
    ],
  ])("match nothing when malformed, and say where", ([written, where]) => {
    expect(parseSelector(written)).toEqual({
      requirements: [],
      invalid: expect.stringContaining(String(where)),
    });
  });
});

test.for([
  ["apps/v1", "Deployment", "Deployment.apps"],
  ["v1beta1", "Deployment", "Deployment.apps"],
  ["core", "LimitRange", "LimitRange"],
  [undefined, "Ingress", "Ingress.networking.k8s.io"],
  ["openshift.io", "Route", "Route.route.openshift.io"],
  ["shift.io", "Route", "Route.shift.io"],
  ["serving.knative.dev", "Service", "Service.serving.knative.dev"],
])("the entry %s, %s falls back to %s", ([group, kind, expected]) => {
  expect(
    componentKindsOf({ spec: { componentKinds: [{ group, kind }] } })
      .map(fallbackOf)
      .map(kindName),
  ).toEqual([expected]);
});

test("a list means the same however it is typed", () => {
  for (const typed of ["a,b", " a ,\r\n b\n", '[ "a", "b" ]\n', "'a',,'b',a", "\uFEFFa,\u00A0b,"]) {
    expect(splitList(typed)).toEqual(["a", "b"]);
  }
});

test("nothing of a Secret's annotations is kept but kAppNav's", () => {
  const annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": "hunter2",
    "kappnav.status.value": "Normal",
  };
  const kept = JSON.stringify(selectMember(of("v1", "Secret")("key", {}, { annotations })));
  expect(kept).toContain("Normal");
  expect(kept).not.toContain("hunter2");
});

describe("a workload's wishes", () => {
  const wishes = (labels, options = {}) => {
    const annotations = Object.fromEntries(
      Object.entries(options).map(([key, value]) => [`kappnav.app.auto-create.${key}`, value]),
    );
    return wishesOf(deployment("web", labels, { annotations }));
  };
  const explicit = { "kappnav.app.auto-create": "true" };

  test("each select their own source when both triggers are there", () => {
    expect(wishes({ ...explicit, "app.kubernetes.io/part-of": "My_Shop" })).toMatchObject([
      { name: "web", needsPartOf: false, selector: { matchLabels: { app: "web" } } },
      {
        name: "my.shop",
        needsPartOf: true,
        selector: { matchLabels: { "app.kubernetes.io/part-of": "My_Shop" } },
      },
    ]);
  });

  test("take their name, values and kinds from annotations", () => {
    const options = { name: "_A  b-", "labels-values": "a, b\n", kinds: "Job, nonsense, example.com/Widget" };
    expect(wishes(explicit, options)).toMatchObject([
      {
        name: "0.a.b-0",
        selector: { matchExpressions: [{ key: "app", operator: "In", values: ["a", "b"] }] },
        kinds: [
          { group: "batch", kind: "Job" },
          { group: "example.com", kind: "Widget" },
        ],
        invalid: undefined,
      },
    ]);
  });

  test.for([
    [{ name: "a.-b" }, "valid name"],
    [{ name: "a".repeat(64) }, "valid label value"],
    [{ label: "a/b/c" }, "valid label key"],
    [{ version: "1.0+2" }, '"1.0+2" is not a valid label value'],
  ])("are invalid with %j", ([options, fault]) => {
    expect(wishes(explicit, options)[0].invalid).toContain(fault);
  });
});

describe("settings", () => {
  const create = (applications, namespaces?) =>
    createWorkflows([workflow], { applications }, { namespace: "x", namespaces, env: {} });

  test.for([
    ['["Red Alert","Unknown","Problem","Warning","Normal"]', ["Unknown", "Problem", "Warning", "Normal"]],
    ['["Problem","Warning","Unclear","Normal"]', ["Problem", "Warning", "Unknown", "Normal"]],
    ['["Problem","Normal"]', undefined],
    ["Problem, Warning", undefined],
  ])("the precedence %s", ([written, precedence]) => {
    const config = kappnavConfig({ "app-status-precedence": written, "status-unknown": "Unclear" });
    expect(kappnavConfigs.select(config)).toMatchObject({ precedence, badPrecedence: !precedence });
  });

  test("a misspelt setting or kind is named", async () => {
    await expect(create({ ownerRef: true })).rejects.toThrow(/ownerRef/);
    await expect(create({ autoCreate: { kinds: ["deployment"] } })).rejects.toThrow(
      /autoCreate.kinds.0: must be a well-known Kind/,
    );
    expect(sectionSchema.parse({}).ownerRefs).toBe(false);
  });

  test("rights never reach Secrets, nor patch members unless a setting asks for it", async () => {
    const [{ rights: usual }] = await create({});
    const [{ rights: least }] = await create({ annotateMembers: false }, ["kappnav"]);
    expect(usual.flatMap(({ resources }) => resources)).not.toContain("secrets");
    const patching = async (settings) =>
      (await create(settings))[0].rights.some(
        ({ group, verbs }) => group !== "app.k8s.io" && verbs.includes("patch"),
      );
    const settings = [{}, { annotateMembers: false }, { annotateMembers: true }, { ownerRefs: true }];
    expect(await Promise.all(settings.map(patching))).toEqual([false, false, true, true]);
    expect(least.filter(({ clusterScoped }) => clusterScoped)).toEqual([]);
  });

  test("doctor says when kAppNav's ConfigMap turns on writes that the rights leave out", async () => {
    const findings = async (settings, config) =>
      (await create(settings))[0].upkeep.examine({ get: () => config });
    const config = kappnavConfigs.select(kappnavConfig());
    expect(await findings({}, config)).toMatchObject([{ fix: expect.stringContaining("annotateMembers") }]);
    expect(await findings({}, undefined)).toEqual([]);
    expect(await findings({ annotateMembers: true }, config)).toEqual([]);
  });
});
