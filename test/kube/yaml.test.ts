import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readManifests } from "../../src/kube/manifests.ts";
import { readYaml, YamlError } from "../../src/kube/yaml.ts";

const { scalars, documents } = JSON.parse(
  readFileSync(join(import.meta.dirname, "recorded/yaml-cases.json"), "utf8"),
  (_, value) => (value?.$int64 ? BigInt(value.$int64) : value),
);

function check(recorded, read) {
  const expected = "watchkeeper" in recorded ? recorded.watchkeeper : recorded.kubectl;
  let result;
  try {
    result = read();
  } catch (error) {
    result = error;
  }
  if (recorded.binding === false)
    expect(!(result instanceof Error) || result instanceof YamlError).toBe(true);
  else if (expected?.error) expect(result).toBeInstanceOf(YamlError);
  else expect(result).toEqual(expected);
}

test.for(scalars)("the scalar $yaml is read as recorded", (recorded) => {
  check(recorded, () => readYaml(`key: ${recorded.yaml}\n`, "f")[0].value.key);
});

test.for(documents)("the document $name is read as recorded", (recorded) => {
  const bytes =
    recorded.text === undefined ? Buffer.from(recorded.base64, "base64") : Buffer.from(recorded.text);
  check(recorded, () => ({ objects: readManifests(bytes, "f").map(({ object }) => object) }));
});

test("an error gives file, line and column, and none of the text", () => {
  expect(() => readYaml("a: 1\npassword: hunter2: x\n", "f.yaml")).toThrow(/^f\.yaml:2:\d+: (?!.*hunter2)/s);
});

test.for(["*hunter2", "!hunter2 x", "!hunter2!x y", "!hunter2{ x"])(
  "an error does not quote the password %s",
  (text) => {
    expect(() => readYaml(`password: ${text}\n`, "f")).toThrow(/^f:\d(?!.*hunter2)/s);
  },
);

test("each document knows its number and line", () => {
  expect(readYaml("a: 1\n---\n---\n# note\nb: 2\n", "f")).toEqual([
    { value: { a: 1 }, number: 1, line: 1 },
    { value: { b: 2 }, number: 3, line: 5 },
  ]);
});

test("an alias bomb and deep nesting are refused", () => {
  const levels = Array.from({ length: 12 }, (_, i) => `l${i + 1}: &l${i + 1} [${`*l${i},`.repeat(9)}]`);
  expect(() => readYaml(["l0: &l0 x", ...levels].join("\n"), "f")).toThrow(/aliases stand for over 4 MiB/);
  expect(() => readYaml("[".repeat(100_000), "f")).toThrow(/nested over 200 deep/);
  expect(readYaml("[".repeat(190) + "]".repeat(190), "f")).toHaveLength(1);
});

test.for([
  ["```yaml\na: 1\n```", /Markdown fence/],
  ["a:\u00a0b\nc: d", /no-break space/],
  ['// settings\n{\n  "a": 1\n}', /not \/\//],
  ["password: *hunter2", /^(?!.*hunter2).*quote/],
  ["password: !hunter2", /^(?!.*hunter2).*quote/],
] as const)("an error names the cause and no value: %j", ([text, problem]) => {
  expect(() => readYaml(text, "file")).toThrow(problem);
});
