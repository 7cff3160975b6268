import { readFileSync } from "node:fs";
import fc from "fast-check";
import { GoMap, render, TemplateError, type Value } from "watchkeeper/go-template";
import { describe, expect, test } from "vitest";
import { templateData } from "../../machines/routemap/template-data.ts";

const cases = JSON.parse(readFileSync(new URL("recorded/go-template-cases.json", import.meta.url), "utf8"));

function fromJson(value): Value {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map(fromJson);
  if (typeof value !== "object" || value === null) return value;
  return new GoMap(Object.entries(value).map(([key, item]) => [key, fromJson(item)]));
}

function fromRoutemap({ Name, Namespace, UID, Labels, Annotations, Weights, Versions, RoutingTemplates }) {
  const versions = Versions.map(({ Resources, Weight }) => ({
    weight: Weight ?? undefined,
    resources: Resources.map((one) => ({
      gvrShort: one.GVRShort,
      name: one.Name,
      namespace: one.Namespace ?? undefined,
    })),
  }));
  const routingTemplates = Object.fromEntries(
    Object.keys(RoutingTemplates).map((name) => [
      name,
      { gvrShort: RoutingTemplates[name].GVRShort, template: RoutingTemplates[name].Template },
    ]),
  );
  return templateData(
    {
      self: { name: Name, namespace: Namespace, uid: UID } as never,
      labels: Labels,
      annotations: Annotations,
    },
    { versions, routingTemplates },
    Weights.map((weight, i) => ({ weight, signature: Versions[i].Signature })),
  );
}

function outcome(template: string, data: Value = null, steps?: number) {
  try {
    return { output: render("t", template, data, steps) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { error: error.phase, line: error.line };
  }
}

describe("gives what Go gives", () => {
  test.each(cases)("$id", ({ template, model, data, output, error, line }) => {
    const dot = model === "json" ? fromJson(data) : fromRoutemap(data);
    expect(outcome(template, dot)).toEqual(error ? { error, line } : { output });
  });
});

test("an error names the template and the line", () => {
  expect(() => render("split", "a\n\n{{ nope }}", null)).toThrow(
    'template split, line 3: there is no function "nope"',
  );
});

const BIG = '{{$s := printf "%1000000s" ""}}';

test.each([
  ["an endless loop", "{{range 9223372036854775807}}{{end}}", /steps/],
  [
    "recursion that doubles",
    '{{define "r"}}{{if lt (len .) 90}}{{template "r" print . "x"}}{{template "r" print . "x"}}{{end}}{{end}}{{template "r" ""}}',
    /steps/,
  ],
  ["endless recursion", '{{define "r"}}{{template "r"}}{{end}}{{template "r"}}', /100 deep/],
  [
    "recursion inside deep nesting",
    `{{define "r"}}${"{{if 1}}".repeat(400)}{{template "r"}}${"{{end}}".repeat(400)}{{end}}{{template "r"}}`,
    /nested/,
  ],
  ["a string that doubles", '{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}', /1.5 MiB/],
  ["long output", `${BIG}{{$s}}{{$s}}`, /1.5 MiB/],
  ["output that is long only in bytes", "{{range 100000}}éééééééé{{end}}", /1.5 MiB/],
  ["much work on a long string", `${BIG}{{range 100000}}{{if eq $s $s}}{{end}}{{end}}`, /steps/],
  ["many wide verbs", `{{printf "${"%1000000[1]d".repeat(1000)}" 1}}`, /1.5 MiB/],
  ["deep parentheses", `{{${"(".repeat(100_000)}`, /nested/],
  ["a long else-if chain", `{{if 0}}${"{{else if 0}}".repeat(50_000)}{{end}}`, /nested/],
  ["a huge number", `{{${"9".repeat(500_000)}}}`, /bad number/],
  ["an unclosed string of escapes", `{{"${"\\n".repeat(500_000)}`, /unexpected/],
  ["a call with very many arguments", `{{print${' "0123456789"'.repeat(160_000)}}}`, /1.5 MiB/],
])("%s ends in a template error", (_, template, problem) => {
  expect(() => render("t", template, null)).toThrow(TemplateError);
  expect(() => render("t", template, null)).toThrow(problem);
});

test.each(["constructor", "__proto__", "toString", "length", "entries", "fields", "target", "value"])(
  "the JavaScript property %s is out of reach",
  (name) => {
    const dot = fromRoutemap(cases.at(-1).data);
    for (const path of ["", ".Name", ".Weights", "(index .Weights 0)", "(index .Versions 0).Weight"])
      expect(outcome(`{{${path}.${name}}}`, dot).error).toBe("exec");
    expect(outcome(`{{.Labels.${name}}}{{index .Labels "${name}"}}`, dot)).toEqual({ output: "" });
    expect(outcome(`{{${name}}}`).error).toBe("parse");
  },
);

test("any text gives output or a template error, and never shows a JavaScript value", () => {
  const words = (list: string) => fc.constantFrom(...list.split(" "));
  const verb = fc.tuple(words("% %- %+ %# %0 %[2] %* %.* %9.3 %.0"), words("v d s q x X c U e f g T t z %"));
  const { action, body } = fc.letrec<Record<string, string>>((tie) => ({
    operand: fc.oneof(
      { maxDepth: 3 },
      words(
        '. $ .Name .Labels .Weights .Versions .ObjectMeta .Labels.constructor .__proto__ 0 1 -1 2.5 1e300 5e-324 nil true "é😀" "" 9223372036854775807',
      ),
      verb.map((parts) => `"${parts.join("")}"`),
      tie("action").map((inner) => `(${inner})`),
    ),
    action: fc
      .tuple(
        words("and or not eq lt len index slice print printf printf println html js urlquery call"),
        fc.array(tie("operand"), { maxLength: 3 }),
      )
      .map(([name, args]) => [name, ...args].join(" ")),
    body: fc.oneof(
      { maxDepth: 3 },
      tie("action").map((inner) => `{{${inner}}}`),
      fc
        .tuple(words("if with range"), tie("operand"), tie("body"))
        .map(([type, on, inner]) => `{{${type} ${on}}}${inner}{{end}}`),
    ),
  }));
  const piece = fc.oneof(
    body,
    action,
    words("{{ }} {{- -}} {{end}} {{else}} {{break}} ( ) | $x := = , \" ` ' \\ /* */ \n"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const spliced = fc
    .tuple(fc.constantFrom(...cases), fc.nat(60), piece)
    .map(([{ template }, at, extra]) => template.slice(0, at) + extra + template.slice(at + 1));
  const dot = fromRoutemap(cases.at(-1).data);
  const phases = new Set();
  fc.assert(
    fc.property(
      fc.oneof(
        body,
        spliced,
        fc.array(piece).map((pieces) => pieces.join("")),
      ),
      (template) => {
        const { output = "", error } = outcome(template, dot, 2000);
        phases.add(error);
        expect(output).not.toMatch(/\[object |native code|undefined|NaN/);
      },
    ),
    { seed: 1, numRuns: 5000 },
  );
  expect(phases).toEqual(new Set([undefined, "parse", "exec"]));
});
