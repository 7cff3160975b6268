import type { Upkeep } from "watchkeeper";

export const upkeep: Upkeep = {
  rivals: [
    {
      name: "Deckhouse",
      is: ({ namespace, name }) => namespace === "d8-system" && name === "deckhouse",
      // Nothing in the cluster shows which of its hooks run.
      level: "note",
      fix: "Make sure that its get_crds hook is off: both would write each NodeGroup's status.error.",
    },
  ],
};
