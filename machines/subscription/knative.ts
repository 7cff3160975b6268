// What Watchkeeper takes from a Knative installation: its flags, its Lease and its idea of the cluster's domain.
import { existsSync, readFileSync } from "node:fs";
import { source, stringAt, UserError, type LeaseTerms, type Reads } from "watchkeeper";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const LEASE_PREFIX = "controller.knative.dev.eventing.pkg.reconciler.subscription.reconciler";
const MOST_BUCKETS = 10;
const RESOLV_CONF = "/etc/resolv.conf";

export interface Features {
  oidc: boolean;
  crossNamespace: boolean;
}

const features = source({
  kind: CONFIG_MAP,
  name: "config-features",
  select: ({ data }): Features => {
    const enabled = (flag: string): boolean => stringAt(data, flag)?.toLowerCase() === "enabled";
    return { oidc: enabled("authentication-oidc"), crossNamespace: enabled("cross-namespace-event-links") };
  },
});

const buckets = source({
  kind: CONFIG_MAP,
  name: "config-leader-election",
  select: ({ data }) => Math.min(Math.max(parseInt(stringAt(data, "buckets") ?? "") || 1, 1), MOST_BUCKETS),
});

const namespaces = source({
  kind: { apiVersion: "v1", kind: "Namespace" },
  metadataOnly: true,
  select: () => true,
});

export function featuresIn(cluster: Reads, namespace: string): Features {
  return (
    cluster.get({ ...features, namespace }, { name: "config-features" }) ?? {
      oidc: false,
      crossNamespace: false,
    }
  );
}

/** Holding the Leases of Knative's Subscription reconciler makes it idle while the rest of Knative runs on. */
export function knativeLeases(cluster: Reads, namespace: string, limitedToNamespaces: boolean): LeaseTerms[] {
  if (!cluster.get({ ...namespaces, name: namespace }, { name: namespace })) return [];
  if (limitedToNamespaces) {
    throw new UserError(
      `Knative is installed (namespace ${namespace}), and its Lease covers the whole cluster. Drop --namespace.`,
    );
  }
  const count = cluster.get({ ...buckets, namespace }, { name: "config-leader-election" }) ?? 1;
  const twoDigits = (n: number): string => String(n).padStart(2, "0");
  return Array.from({ length: count }, (_, bucket) => ({
    namespace,
    name: `${LEASE_PREFIX}.${twoDigits(bucket)}-of-${twoDigits(count)}`,
    // One name for all replicas, so that a failover does not hand back to Knative.
    holder: "watchkeeper",
    durationMs: 60_000,
    renewEveryMs: 10_000,
    deadlineMs: 40_000,
  }));
}

export function clusterDomain(
  env: Record<string, string | undefined>,
  resolvConf = existsSync(RESOLV_CONF) ? readFileSync(RESOLV_CONF, "utf8") : "",
): string {
  const searched = /^search\s(?:.*?\s)??svc\.(\S+?)\.?(?:\s|$)/m.exec(resolvConf)?.[1];
  return env.CLUSTER_DOMAIN || searched || "cluster.local";
}
