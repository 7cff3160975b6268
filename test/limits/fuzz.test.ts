// Seeded, with text made of each language's own pieces. Templates are fuzzed in test/go-template.
import fc from "fast-check";
import { expect, test } from "vitest";
import { keysOfLabels, keysOfSelector, matches, parseSelector } from "../../machines/application/selector.ts";
import { canonicalQuantity } from "../../machines/nodegroup/quantity.ts";
import { readConfig } from "../../machines/routemap/config.ts";
import { parseSpec } from "../../machines/routemap/spec.ts";
import { formatUri, parseUri, resolveUri } from "../../machines/subscription/uri.ts";
import { faultsOf } from "../../machines/subscription/validate.ts";
import { canonicalJson } from "../../src/json/canonical.ts";
import { readYaml, YamlError } from "../../src/kube/yaml.ts";

const holds = <T>(property: fc.IProperty<T>) =>
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) });
const oneOf = (pieces: string) => fc.constantFrom(...pieces.split("‖"));
const textOf = (pieces: string, maxLength = 12) =>
  fc.array(oneOf(pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

test("a URI that parses is written as one that parses the same", () => {
  const text = textOf("http:‖//‖/‖a‖b.c‖:‖80‖@‖[‖]‖::1‖?‖#‖%‖%2F‖.‖..‖ ‖é‖😀‖\ud800‖\n‖\\");
  holds(
    fc.property(oneOf("‖http://"), text, (start, rest) => {
      const uri = parseUri(start + rest);
      if (uri) expect(formatUri(parseUri(formatUri(uri))!)).toBe(formatUri(uri));
    }),
  );
});

test("a relative URI resolves as the platform's own parser has it", () => {
  const [segments, query] = [fc.array(oneOf("a‖b‖.‖..‖c;d"), { maxLength: 5 }), oneOf("‖?q‖?q#f")];
  holds(
    fc.property(fc.array(oneOf("x‖y")), oneOf("‖/"), segments, query, (folders, root, path, end) => {
      const [base, reference] = [`http://host/${folders.join("/")}?base`, root + path.join("/") + end];
      expect(formatUri(resolveUri(parseUri(base)!, parseUri(reference)!))).toBe(
        new URL(reference, base).href,
      );
    }),
  );
});

test("an ISO 8601 duration is valid only with its units once each, and in order", () => {
  const valid = (backoffDelay) =>
    ![...faultsOf({ delivery: { retries: { backoffDelay } } }, "a", false)].some(({ path }) =>
      path.endsWith("backoffDelay"),
    );
  const terms = (units: string) => fc.array(oneOf(units.split("").join("‖")), { maxLength: 3 });
  const ordered = (units: string[], order: string) =>
    units.join("") ===
    order
      .split("")
      .filter((unit) => units.includes(unit))
      .join("");
  holds(
    fc.property(terms("YMWDH"), terms("HMSD"), oneOf("1‖20‖0.5‖1,5"), (date, time, amount) => {
      const written = (units: string[]) => units.map((unit) => amount + unit).join("");
      const text = `P${written(date)}${time.length > 0 ? "T" : ""}${written(time)}`;
      expect(valid(text), text).toBe(text !== "P" && ordered(date, "YMWD") && ordered(time, "HMS"));
    }),
  );
});

test("a Go duration is the sum of its terms, and other text is refused or is a length of time", () => {
  const read = (defaultResync) => {
    try {
      return readConfig(undefined, { defaultResync }).resyncMs;
    } catch ({ message }) {
      expect(message).toMatch(/must be a duration/);
      return undefined;
    }
  };
  holds(
    fc.property(
      fc.nat(99),
      fc.nat(99),
      fc.nat(999),
      textOf("1‖0‖.‖h‖m‖s‖µs‖+‖-‖ ‖e", 5),
      (h, m, ms, text) => {
        expect(read(`${h}h${m}m${ms}ms`)).toBe(h * 3_600_000 + m * 60_000 + ms);
        if (read(text) !== undefined) expect(text).toMatch(/^(0|\+?([\d.]+(h|m|s|ms|µs))+)$/);
      },
    ),
  );
});

test("a quantity's canonical form is its own, and is the same amount rounded up", () => {
  const SCALES = {
    "": 1,
    m: 1e-3,
    k: 1e3,
    M: 1e6,
    G: 1e9,
    T: 1e12,
    P: 1e15,
    E: 1e18,
    Ki: 2 ** 10,
    Mi: 2 ** 20,
    Gi: 2 ** 30,
    Ti: 2 ** 40,
    Pi: 2 ** 50,
    Ei: 2 ** 60,
  };
  const amount = (text) => {
    const [, number, suffix = ""] = /^(.*?)([kmMGTPE]|.i)?$/.exec(text)!;
    return Number(number) * SCALES[suffix];
  };
  holds(
    fc.property(textOf("0‖1‖5‖1024‖.‖+‖-", 4), oneOf("‖m‖k‖G‖E‖Ki‖Gi‖e3‖e-2‖i‖K"), (number, suffix) => {
      const [given, canonical] = [amount(number + suffix), canonicalQuantity(number + suffix, "milli")];
      if (canonical === undefined) {
        expect(given > 0).toBe(false);
        return;
      }
      expect(amount(canonical)).toBeGreaterThanOrEqual(given * (1 - 1e-12));
      expect(amount(canonical)).toBeLessThan(given * (1 + 1e-12) + 0.001);
      expect(amount(canonicalQuantity(canonical, "milli"))).toBe(amount(canonical));
    }),
  );
});

const yaml = textOf(
  'a‖kind‖versions‖: ‖\n‖  ‖- ‖? ‖[‖]‖{‖}‖, ‖"‖\'‖&x ‖*x ‖<<: ‖|\n‖---\n‖#‖!!int ‖!!binary ‖!!null ‖!!map ‖0x1f‖1_0‖.inf‖~‖yes‖9007199254740993‖__proto__‖toString‖{"a":1}‖%YAML‖\\‖\t‖\uFEFF',
  16,
);

test("any YAML gives plain JSON or an error that names the file, and a routemap's spec never throws", () => {
  holds(
    fc.property(yaml, (text) => {
      parseSpec(text);
      let documents;
      try {
        documents = readYaml(text, "f");
      } catch (error) {
        expect(error).toBeInstanceOf(YamlError);
        return;
      }
      for (const { value } of documents) JSON.parse(canonicalJson(value));
    }),
  );
});

test("JSON objects in a row read back as they were written", () => {
  const object = fc.dictionary(textOf('a‖}‖{‖"‖\\‖ ', 4), fc.jsonValue({ maxDepth: 2 }), {
    minKeys: 1,
    maxKeys: 3,
  });
  holds(
    fc.property(fc.array(object, { maxLength: 3 }), oneOf("‖ ‖\n"), (objects, gap) => {
      const texts = objects.map((one) => JSON.stringify(one));
      // A large whole number is kept exactly, and so is not the nearest double.
      const plain = (value) => canonicalJson(JSON.parse(canonicalJson(value)));
      expect(readYaml(texts.join(gap), "f").map(({ value }) => plain(value))).toEqual(objects.map(plain));
    }),
  );
});

test("any selector is read or called invalid, and the index finds whatever it matches", () => {
  const [key, value] = [oneOf("a‖b‖a=x‖constructor‖__proto__"), oneOf("x‖X‖‖İ‖y")];
  const labels = fc.dictionary(key, value, { maxKeys: 3 });
  const expression = fc.record({
    key,
    operator: oneOf("In‖NotIn‖Exists‖DoesNotExist‖Gt"),
    values: fc.array(value, { maxLength: 2 }),
  });
  const selector = fc.record(
    { matchLabels: labels, matchExpressions: fc.array(expression, { maxLength: 2 }) },
    { requiredKeys: [] },
  );
  holds(
    fc.property(fc.oneof(selector, fc.jsonValue({ maxDepth: 2 })), labels, (written, own) => {
      const parsed = parseSelector(written);
      if (!matches(parsed, own)) return;
      expect(parsed.invalid).toBeUndefined();
      for (const keys of keysOfSelector(parsed))
        expect(keysOfLabels(own).some((one) => keys.includes(one))).toBe(true);
    }),
  );
});
