import fc from "fast-check";
import { expect, test } from "vitest";
import { byteOrder, canonicalJson } from "../../src/json/canonical.ts";
import { changedPaths, mergePatch, sameJson } from "../../src/json/compare.ts";
import { fingerprint } from "../../src/json/fingerprint.ts";

const seeded = { seed: 1, numRuns: 300 };

test("canonical JSON sorts keys as bytes and keeps large integers exact", () => {
  expect(canonicalJson({ 9: 1, 10: 2, b: undefined, a: [9007199254740993n] })).toBe(
    '{"10":2,"9":1,"a":[9007199254740993]}',
  );
});

test("byteOrder agrees with comparing UTF-8", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "\uffee", "😀", "😁") });
  fc.assert(
    fc.property(
      text,
      text,
      (a, b) => Math.sign(byteOrder(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b)),
    ),
    seeded,
  );
});

test("values are the same exactly when their fingerprints are", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, "0", null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("a", "constructor"), tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => sameJson(a, b) === (fingerprint(a) === fingerprint(b))),
    seeded,
  );
});

test("a fingerprint is the SHA-256 of canonical JSON, on which stored receipts and file names rest", () =>
  expect(fingerprint({ b: 1, a: [1, 2] })).toBe(
    "94a786c3662bc7beeb598efa7d8cb58d7bea25d6c275ea9785a0230ff1f8c2ba",
  ));

test("a merge patch holds only what differs, with null for what went", () => {
  expect(
    mergePatch({ a: { x: 1, y: 2 }, list: [1], gone: 1 }, { a: { x: 1 }, list: [1, 2], empty: {} }),
  ).toEqual({ a: { y: null }, list: [1, 2], gone: null, empty: {} });
  expect(mergePatch({ a: 1 }, { a: 1, b: undefined })).toBeUndefined();
});

test("changed paths name fields, not values", () => {
  expect(changedPaths({ spec: { a: 1, b: 1 } }, { spec: { a: 2, b: 1 }, status: {} })).toEqual([
    "spec.a",
    "status",
  ]);
});
