import type { Upkeep } from "watchkeeper";
import type { Config } from "./config.ts";
import { FINALIZER } from "./resources.ts";

export function upkeep({ types }: Config): Upkeep {
  return {
    finalizers: {
      names: [FINALIZER],
      kinds: [...types.values()].map(({ kind }) => kind),
      caution: "A version that is deleted without its finalizer may still be named by a route.",
    },
    rivals: [
      {
        // Watchkeeper under Iter8's chart counts too: it takes no Lease there.
        name: "The controller of Iter8's chart",
        is: ({ containers }) => containers.some((container) => /\/iter8 controllers\b/.test(container)),
        level: "problem",
        fix: "If it manages the same namespaces, scale it to 0: both would write the same routes.",
      },
    ],
  };
}
