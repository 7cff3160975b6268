import type { Finding, Reads, Upkeep } from "watchkeeper";
import { CONFIG_NAME, readConfig, type Options } from "./settings.ts";

const IMAGES = /kappnav[/-]controller|kube-app-manager|kubernetes-sigs\/application\b/;

export function upkeep(options: Options): Upkeep {
  return {
    rivals: [
      {
        name: "The Application controller of kAppNav or sig-apps",
        is: ({ containers }) => containers.some((container) => IMAGES.test(container)),
        level: "problem",
        fix: "If it manages the same namespaces, scale it to 0: both would report on the same Applications.",
      },
    ],
    examine: (cluster) => undeclaredPatches(cluster, options),
  };
}

/** Rights are declared without a look at the cluster, so they leave out what kAppNav's ConfigMap turns on. */
function undeclaredPatches(
  cluster: Reads,
  { annotateMembers, ownerRefs, configNamespace }: Options,
): Finding[] {
  if (annotateMembers !== undefined || ownerRefs || !readConfig(cluster, configNamespace)) return [];
  return [
    {
      level: "note",
      what: `The ConfigMap ${CONFIG_NAME} turns on member annotations, but the declared rights do not allow them.`,
      fix: "Set applications.annotateMembers to false, or set it to true and apply what `watchkeeper rbac` prints.",
    },
  ];
}
