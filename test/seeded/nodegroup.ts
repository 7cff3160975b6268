import assert from "node:assert/strict";
import nodegroup from "../../machines/nodegroup/index.ts";
import type { Player, Scenario } from "watchkeeper/testing";
import * as make from "../machines/nodegroup/fixtures.ts";

const CLOUDS = ["cloud-1", "cloud-2", "cloud-3"];
const NAMES = [...CLOUDS, "metal"];
const INPUTS = { provider: make.provider(), class: make.instanceClass() };

export default (): Scenario => {
  // A group that is created again under its old name gets a new id, which its entry shows.
  const living = new Map<string, string>();
  let ids = 0;
  function toggleGroup({ toggle }: Player, name: string) {
    const group = CLOUDS.includes(name) ? make.cloudGroup(name) : make.staticGroup(name);
    if (!living.delete(name)) living.set(name, `id-${++ids}`);
    return toggle({ ...group, metadata: { name, annotations: { "manual-rollout-id": `id-${ids}` } } });
  }
  const edit = ({ api }: Player, name: string, spec: object) => api.patch(make.staticGroup(name), { spec });
  return {
    machines: [nodegroup],
    install: [make.OWN_CRDS],
    async setUp(player) {
      for (const input of Object.values(INPUTS)) await player.api.create(input);
      for (const name of NAMES) await toggleGroup(player, name);
    },
    edits: {
      "toggle a group": (player) => toggleGroup(player, player.pick(NAMES)),
      async "toggle a group twice"(player) {
        const name = player.pick(NAMES);
        await toggleGroup(player, name);
        await toggleGroup(player, name);
      },
      "toggle an input": ({ toggle, pick }) => toggle(INPUTS[pick(["provider", "class"])]),
      "change zones": (player) =>
        edit(player, player.pick(CLOUDS), {
          cloudInstances: { zones: player.pick([["a", "typo"], ["b"], [], null]) },
        }),
      "change a setting": (player) =>
        edit(player, player.pick(NAMES), { kubelet: { maxPods: player.pick([10, 20, 30]) } }),
    },
    // A group that fails keeps its last good entry.
    async mend(player) {
      for (const input of Object.values(INPUTS))
        if (!(await player.api.get(input))) await player.api.create(input);
      for (const name of CLOUDS)
        if (living.has(name)) await edit(player, name, { cloudInstances: { zones: null } });
    },
    invariant(before, after) {
      if (before?.metadata.name !== "nodegroup-values") return;
      for (const { name, manualRolloutID, cloudInstances } of make.entriesIn(before)) {
        if (living.get(name) !== manualRolloutID) continue;
        const entry = make.entriesIn(after)?.find((one) => one.name === name);
        assert(entry, `the output lost ${name}`);
        assert(
          !cloudInstances?.zones?.length || entry.cloudInstances.zones?.length,
          `${name} lost its zones`,
        );
      }
    },
    comparable: (object) => (object.metadata.name === "nodegroup-values" ? make.entriesIn(object) : object),
  };
};
