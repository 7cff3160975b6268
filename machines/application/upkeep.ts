import type { Upkeep } from "watchkeeper";

const IMAGES = /kappnav[/-]controller|kube-app-manager|kubernetes-sigs\/application\b/;

export const upkeep: Upkeep = {
  rivals: [
    {
      name: "The Application controller of kAppNav or sig-apps",
      is: ({ containers }) => containers.some((container) => IMAGES.test(container)),
      level: "problem",
      fix: "If it manages the same namespaces, scale it to 0: both would report on the same Applications.",
    },
  ],
};
