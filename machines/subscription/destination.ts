import { describe, dig, listAt, source, stringAt, type Reads } from "watchkeeper";
import { lookUp, Problem } from "./lookup.ts";
import type { Destination } from "./spec.ts";
import { formatUri, hasHost, parseUri, resolveUri } from "./uri.ts";

/** Where a channel sends events. */
export interface Address {
  uri: string;
  CACerts?: string;
  audience?: string;
}

type Published = Address & { name?: string };

interface Addressable {
  addresses: Published[];
  address: Published;
  hostname?: string;
}

const addressables = source({
  select: ({ status }): Addressable => ({
    addresses: listAt(status, "addresses").map(publishedOf),
    address: publishedOf(dig(status, "address")),
    hostname: stringAt(status, "address", "hostname") || stringAt(status, "domainInternal"),
  }),
});

function publishedOf(raw: unknown): Published {
  const text = (key: string): string | undefined => stringAt(raw, key) || undefined;
  return { name: text("name"), uri: text("url") ?? "", CACerts: text("CACerts"), audience: text("audience") };
}

/** Resolves a destination that has passed validation. */
export function resolveDestination(
  cluster: Reads,
  destination: Destination,
  namespace: string | undefined,
  clusterDomain: string,
): Address | Problem {
  const { ref, CACerts, audience } = destination;
  const own = parseUri(destination.uri ?? "") ?? { path: "" };
  if (!ref) return { uri: formatUri(own), CACerts, audience };

  const found = lookUp(cluster, addressables, ref, namespace);
  if (found instanceof Problem) return found;
  const { key, value } = found;
  const published: Published | undefined =
    key.group === "" && key.kind === "Service"
      ? { uri: `${CACerts ? "https" : "http"}://${key.name}.${key.namespace}.svc.${clusterDomain}` }
      : choose(value, ref.address);
  const base = published && parseUri(published.uri);
  if (!base || !hasHost(base)) {
    return new Problem(
      `${describe(key)} has published no address${ref.address ? ` called ${ref.address}` : ""}`,
      key,
    );
  }
  return {
    uri: formatUri(destination.uri ? resolveUri(base, own) : base),
    CACerts: CACerts ?? published.CACerts,
    audience: audience ?? published.audience,
  };
}

function choose(
  { addresses, address, hostname }: Addressable,
  name: string | undefined,
): Published | undefined {
  if (name) return addresses.find((candidate) => candidate.name === name);
  return addresses[0] ?? (address.uri || !hostname ? address : { ...address, uri: `http://${hostname}/` });
}
