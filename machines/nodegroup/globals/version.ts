import { canonicalJson } from "watchkeeper";

export interface Version {
  major: number;
  minor: number;
}

/** As they were written, so of any type. */
export interface StatedVersions {
  discovered?: unknown;
  configured?: unknown;
  apiServers: unknown[];
}

const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.\d+)?(?:-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/;

export function compareVersions(a: Version, b: Version): number {
  return a.major - b.major || a.minor - b.minor;
}

/** The target, but no newer than any API server, since a kubelet must not be. A string says what is wrong. */
export function nodeVersion({ discovered, configured, apiServers }: StatedVersions): Version | string {
  const pinned = configured === "Automatic" ? undefined : configured;
  const stated: [path: string, values: unknown[]][] = [
    ["discovery.kubernetesVersion", [discovered]],
    ["clusterConfiguration.kubernetesVersion", [pinned]],
    ["discovery.kubernetesVersions", apiServers],
  ];
  for (const [path, values] of stated) {
    const malformed = values.find((value) => value !== undefined && !parse(value));
    if (malformed === undefined) continue;
    const text = typeof malformed === "string" ? malformed : canonicalJson(malformed);
    return `global.${path} contains a malformed semver: ${text}: Invalid Semantic Version`;
  }
  const versions = [pinned ?? discovered, ...apiServers].flatMap((value) => parse(value) ?? []);
  return versions.sort(compareVersions)[0] ?? "Kubernetes version is unknown.";
}

/** A YAML number is malformed: `1.20` would read as 1.2. */
function parse(value: unknown): Version | undefined {
  const [, major, minor = 0] = (typeof value === "string" && VERSION.exec(value)) || [];
  return major === undefined ? undefined : { major: Number(major), minor: Number(minor) };
}
