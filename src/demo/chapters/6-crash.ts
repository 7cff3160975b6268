import assert from "node:assert/strict";
import { listAt } from "../../json/narrow.ts";
import { eventually } from "../../testing/eventually.ts";
import { billing, channel, green, routeWeights, setAvailable } from "../shop.ts";
import type { Chapter, Stage } from "../tour.ts";

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  let readySince = "";

  await stage.step("The daemon is killed with SIGKILL.", async () => {
    readySince = (await stage.expect("application", "checkout", "ready")).since;
    await stage.kill();
  });
  await stage.step(
    "While it is down, green fails, and billing is deleted with its finalizer stripped.",
    async () => {
      await setAvailable(api, green, "False");
      await api.patch(billing, { metadata: { finalizers: null } });
      await api.delete(billing);
    },
  );
  await stage.step("It starts again from its state file, and catches up with both.", async () => {
    await stage.restart();
    await eventually(async () => (await routeWeights(api)) === "1/0");
    await stage.expect("routemap", "shop", "pending.noVersionAvailable");
    await stage.expect("subscription", "billing", "deleted");
    await eventually(async () => listAt(await api.get(channel), "spec", "subscribers").length === 0);
    await stage.expect("application", "store", "pending");
  });
  await stage.step(
    "Green recovers. What never changed has been ready all along, history and all.",
    async () => {
      await setAvailable(api, green, "True");
      await stage.expect("application", "store", "ready");
      assert.equal((await stage.expect("application", "checkout", "ready")).since, readySince);
    },
  );
}

export default { title: "Watchkeeper crashes", needsControlPlane: true, play } satisfies Chapter;
