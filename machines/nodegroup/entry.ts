// The chart hashes a whole entry into its nodes' configuration checksum. So every `null` and every omission here
// is as Deckhouse's Go types serialise it: one difference would reconfigure every node at cut-over.
import { fieldsAt, isFields, listAt, type Fields } from "watchkeeper";

/** One item of `nodeManager.internal.nodeGroups`. */
export type Entry = Fields & { name: string };

/** The sections that an entry copies from a NodeGroup's spec. Fields that we do not know pass through. */
export function copiedSections(spec: Fields, resolvedZones?: string[]): Fields {
  return {
    nodeType: spec.nodeType,
    cloudInstances: reshaped(spec.cloudInstances, (section) => cloudInstances(section, resolvedZones)),
    nodeTemplate: reshaped(unlessEmpty(spec.nodeTemplate), nodeTemplate),
    disruptions: reshaped(spec.disruptions, ({ automatic, rollingUpdate }) => ({
      automatic: withWindows(automatic),
      rollingUpdate: withWindows(rollingUpdate),
    })),
    kubelet: unlessEmpty(reshaped(spec.kubelet, ({ rootDir }) => ({ rootDir: unlessEmpty(rootDir) }))),
    chaos: unlessEmpty(spec.chaos),
    operatingSystem: unlessEmpty(spec.operatingSystem),
    staticInstances: spec.staticInstances,
  };
}

function cloudInstances(section: Fields, resolvedZones: string[] | undefined): Fields {
  const notHeld = Object.entries(fieldsAt(section, "standbyHolder", "notHeldResources") ?? {});
  const notHeldResources = unlessEmpty(Object.fromEntries(notHeld.filter(([, amount]) => amount !== 0)));
  return {
    zones: resolvedZones ?? section.zones ?? null,
    standbyHolder: unlessEmpty(reshaped(section.standbyHolder, () => ({ notHeldResources }))),
    classReference: reshaped(section.classReference, ({ name }) => ({ name: unlessEmpty(name) })),
  };
}

function nodeTemplate(section: Fields): Fields {
  const taints = listAt(section, "taints").map((taint) =>
    reshaped(taint, ({ key = "", effect = "", value }) => ({ key, effect, value: unlessEmpty(value) })),
  );
  return {
    labels: section.labels ?? null,
    annotations: unlessEmpty(section.annotations),
    taints: unlessEmpty(taints),
  };
}

function withWindows(section: unknown): unknown {
  const windows = listAt(section, "windows").map((window) =>
    reshaped(window, ({ days = null }) => ({ days })),
  );
  return unlessEmpty(reshaped(section, () => ({ windows: unlessEmpty(windows) })));
}

/** A copy of a section with some fields replaced. `undefined` removes one. */
function reshaped(section: unknown, changes: (section: Fields) => Fields): Fields | undefined {
  return isFields(section) ? { ...section, ...changes(section) } : undefined;
}

/** `0` and `false` are not empty. */
export function unlessEmpty(value: unknown): unknown {
  const empty =
    typeof value === "object" ? Object.values(value ?? {}).every((item) => item === undefined) : value === "";
  return empty ? undefined : value;
}
