// What each file in formats/ holds. After adding a migration, add the new format's file, and leave the others:
//   npx jiti test/store/sample.ts test/store/formats/N.sqlite
import { rmSync } from "node:fs";
import type { ActorRecord, Step } from "../../src/store/records.ts";
import { Store } from "../../src/store/store.ts";

const AT = Date.UTC(2027, 0, 1);
const object = { group: "messaging.knative.dev", kind: "Subscription", namespace: "shop", name: "billing" };
const channel = { ...object, kind: "InMemoryChannel", name: "orders" };

export const CLUSTER = { name: "namespaces/kube-system", uid: "first" };
export const LIVING: ActorRecord = {
  machine: "subscription",
  key: "uid-1",
  object,
  uid: "uid-1",
  state: "pending.awaitingChannel",
  since: AT,
  reason: "The channel “orders” does not exist.",
  blocker: channel,
  memory: { channels: [channel] },
  ledger: { events: ["ChannelReferenceFailed"] },
  paused: true,
};
export const RETIRED: ActorRecord = { ...LIVING, key: "uid-0", uid: "uid-0", state: "deleted", retired: AT };
export const STEP: Step = {
  at: AT,
  from: "pending.addingFinalizer",
  to: LIVING.state,
  reason: LIVING.reason,
  triggers: [{ cause: "changed", object, fields: ["spec"], writers: ["kubectl"] }],
  effects: [{ name: "addFinalizer", type: "finalizer", target: object, body: "{}", status: 200, ms: 4 }],
};

export function writeSample(path: string): void {
  const store = new Store(path, { cluster: CLUSTER });
  store.save(RETIRED);
  store.save(LIVING, STEP);
  store.setFact("holder", "one");
  store.database.exec(`
    INSERT INTO abn_users VALUES (1, 'shop/web', 0, 'signature', x'01', ${AT});
    INSERT INTO abn_metrics VALUES (1, 'shop/web', 0, 'signature', 'latency', x'01', 1.5, ${AT})`);
  store.close();
  rmSync(`${path}.lock`);
}

if (process.argv[2]?.endsWith(".sqlite")) writeSample(process.argv[2]);
