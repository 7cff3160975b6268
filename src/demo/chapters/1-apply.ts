import assert from "node:assert/strict";
import type { Manifest } from "../../kube/objects.ts";
import { eventually } from "../../testing/eventually.ts";
import { setReplicas } from "../shop.ts";
import type { Chapter, Stage } from "../tour.ts";

const set = { applySet: "storefront", prune: true };

const labels = { app: "storefront" };
const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "storefront" },
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: "web", image: "storefront:1" }] } },
  },
};
const settings = (name: string, data: object): Manifest => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data,
});
const login = (password: string): Manifest => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "storefront-login" },
  stringData: { password },
});
const first = settings("storefront-v1", { theme: "light" });

async function play(stage: Stage): Promise<void> {
  const { api } = stage;
  const applies = async (objects: Manifest[], expected: string[], wait = false): Promise<void> => {
    const results = await stage.manifests("apply", objects, { ...set, wait });
    assert.deepEqual(
      results.map(({ outcome }) => outcome),
      expected,
    );
  };

  await stage.step(
    "apply --wait writes the settings before the Deployment, and waits for its rollout.",
    async () => {
      const rollOut = eventually(() => setReplicas(api, web, 1));
      await Promise.all([
        applies([web, first, login("first")], ["created", "created", "created"], true),
        rollOut,
      ]);
    },
  );
  await stage.step("diff shows that the password changes, and neither value.", async () => {
    const results = await stage.manifests("diff", [web, first, login("second")], set);
    assert(results.some(({ diff }) => diff?.includes("*** (after)")));
  });
  await stage.step(
    "A renamed ConfigMap is rejected. Nothing rolls out over it, and nothing is pruned.",
    async () => {
      const broken = settings("storefront-v2", { "the theme": "dark" });
      await applies([web, broken, login("first")], ["failed", "unchanged", "skipped"]);
    },
  );
  await stage.step("Once it is put right, the old one is pruned.", async () => {
    const mended = settings("storefront-v2", { theme: "dark" });
    await applies([web, mended, login("first")], ["created", "unchanged", "unchanged", "pruned"]);
  });
}

export default {
  title: "A shop installs its storefront (apply)",
  needsControlPlane: true,
  play,
} satisfies Chapter;
