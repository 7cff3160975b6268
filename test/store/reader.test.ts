import { expect, test } from "vitest";
import { StateReader } from "../../src/store/reader.ts";
import { Store } from "../../src/store/store.ts";

test("a namespace's deleted objects are found behind thousands of newer ones elsewhere", () => {
  const store = new Store(":memory:");
  for (let i = 0; i < 2100; i++) {
    const object = { group: "", kind: "ConfigMap", namespace: i === 0 ? "quiet" : "busy", name: `o${i}` };
    store.save({
      machine: "m",
      key: object.name,
      object,
      uid: "",
      state: "deleted",
      since: i,
      reason: "",
      retired: i,
    });
  }
  store.commit();
  expect(new StateReader(store.database).retired({ namespace: "quiet" }).map(({ key }) => key)).toEqual([
    "o0",
  ]);
  store.close();
});
