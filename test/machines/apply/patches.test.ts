import { describe, expect, test } from "vitest";
import { patchFor } from "../../../machines/apply/write/client-side.ts";
import { APPLIED_KEYS, LAST_APPLIED, recorded as withRecord } from "../../../machines/apply/write/record.ts";
import { idOfSet, parentOf } from "../../../machines/apply/prune/apply-set.ts";
import { groupVersion } from "../../../src/kube/objects.ts";
import { schemaOf } from "../../../src/merge/index.ts";
import { configMap, object, recorded, widget, type Json } from "./fixtures.ts";

const document = recorded("openapi-subset");
const schemaFor = ({ apiVersion, kind }: Json) => schemaOf(document, { ...groupVersion(apiVersion), kind });
const ignore = () => {};
const record = (manifest: Json, warn: (text: string) => void = ignore): Promise<Json> =>
  withRecord(manifest, undefined, async () => schemaFor(manifest), warn);

describe("the patch is kubectl's, or the recorded difference", () => {
  test.for<Json>(recorded("three-way-cases").cases)(
    "$name",
    async ({ manifest, live, kubectl, watchkeeper }) => {
      const placed = { ...manifest, metadata: { ...manifest.metadata, namespace: live.metadata.namespace } };
      const patch = patchFor(placed, live, schemaFor(manifest), ignore);
      if (kubectl.exit && !kubectl.patch && !watchkeeper)
        await expect(patch).rejects.toThrow('env has no "name"');
      else expect(await patch).toEqual((watchkeeper ?? kubectl).patch ?? {});
    },
  );
});

describe("the record", () => {
  test("has its keys in byte order, and exact integers", async () => {
    const { metadata } = await record(widget("w", { 9: "<", 10: 9007199254740993n }));
    expect(metadata.annotations[LAST_APPLIED]).toContain('"spec":{"10":9007199254740993,"9":"\\u003c"}}\n');
  });

  test("of an object that is too large keeps only the keys that a merge needs", async () => {
    const containers = [{ name: "app", image: "x".repeat(300_000), args: ["a"] }];
    const { metadata } = await record(
      object("apps/v1", "Deployment", "d", { spec: { template: { spec: { containers } } } }),
    );
    expect(Object.keys(metadata.annotations)).toEqual([APPLIED_KEYS]);
    expect(metadata.annotations[APPLIED_KEYS]).toContain('"containers":[{"args":0,"image":0,"name":"app"}]');
  });

  test("is left out, with a warning, when even the keys are too large", async () => {
    const warnings: string[] = [];
    const data = Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`${i}`.padEnd(200, "k"), ""]));
    expect((await record(configMap("c", data), (text) => warnings.push(text))).metadata.annotations).toEqual(
      {},
    );
    expect(warnings).toEqual([expect.stringContaining("--server-side")]);
  });

  test("is the union of both, and one that is not JSON is ignored with a warning", async () => {
    const live = (lastApplied: string) =>
      configMap(
        "c",
        { a: "1", b: "2" },
        { annotations: { [LAST_APPLIED]: lastApplied, [APPLIED_KEYS]: '{"data":{"b":0}}' } },
      );
    const [manifest, warnings] = [configMap("c"), [] as string[]];
    const both: Json = await patchFor(manifest, live('{"data":{"a":"1"}}'), schemaFor(manifest), ignore);
    expect(both.data).toEqual({ a: null, b: null });
    expect(both.metadata.annotations[APPLIED_KEYS]).toBeNull();
    const one = await patchFor(manifest, live("{"), schemaFor(manifest), (text) => warnings.push(text));
    expect([one.data, warnings]).toEqual([{ b: null }, [expect.stringContaining("not valid JSON")]]);
  });
});

test("a member that is undefined is removed, and what the server owns is not, even if kubectl recorded it", async () => {
  const old = widget("w", { a: 1 }, { uid: "u", resourceVersion: "1" });
  const live = widget(
    "w",
    { a: 1 },
    { ...old.metadata, annotations: { [LAST_APPLIED]: JSON.stringify(old) } },
  );
  expect(await patchFor(widget("w", { a: undefined }), live, undefined, ignore)).toStrictEqual({
    metadata: { annotations: { [LAST_APPLIED]: expect.any(String) } },
    spec: { a: null },
  });
});

test("a set's id follows the ApplySet convention", () => {
  expect(idOfSet(parentOf("configmaps/shop", "default"))).toBe(
    "applyset-eJnHvE2GWb1x7cuOigFbmWy6kz3rLjS9N8VMrZGS2Os-v1",
  );
});
