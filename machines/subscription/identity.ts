import { createHash } from "node:crypto";
import { create, describe, remove, source, Unknown, type Effect, type Meta, type Reads } from "watchkeeper";
import type { Subscription } from "./spec.ts";

const SERVICE_ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount" };
const SUFFIX = "-oidc-messaging.knative.dev-Subscription";
const LONGEST_NAME = 63;

/** The OIDC ServiceAccount. `missing` and `unwanted` each call for a write. */
export type Identity =
  { state: "off" | "present" | "missing" | "unwanted" } | { state: "unavailable"; message: string };

const accounts = source({
  kind: SERVICE_ACCOUNT,
  metadataOnly: true,
  select: ({ metadata }) => ({
    controller: metadata.ownerReferences?.find((owner) => owner.controller)?.uid,
  }),
});

/** Knative's name for the account, so that one it made is recognised. */
export function accountName(subscription: string): string {
  const plain = subscription + SUFFIX;
  if (plain.length <= LONGEST_NAME) return plain.toLowerCase();
  const hashed = subscription.slice(0, 31) + createHash("md5").update(plain).digest("hex") + SUFFIX;
  return hashed
    .slice(0, LONGEST_NAME)
    .replace(/[^a-z\d]+$/i, "")
    .toLowerCase();
}

export function observeIdentity(cluster: Reads, { self, status }: Subscription, enabled: boolean): Identity {
  // Where OIDC was never on, accounts are not even watched.
  if (!enabled && !status.auth) return { state: "off" };
  const at = { ...SERVICE_ACCOUNT, namespace: self.namespace, name: accountName(self.name) };
  const account = cluster.attempt(() => cluster.get(accounts, at));
  if (account instanceof Unknown) return { state: "unavailable", message: account.message };
  const ours = account?.controller === self.uid;
  if (!enabled) return { state: ours ? "unwanted" : "off" };
  if (!account || ours) return { state: ours ? "present" : "missing" };
  return {
    state: "unavailable",
    message: `${describe(at)} exists and is not controlled by this Subscription`,
  };
}

export function identityEffect(
  { apiVersion, kind, namespace, name, uid }: Meta,
  { state }: Identity,
): Effect | undefined {
  const at = { namespace, name: accountName(name) };
  if (state === "unwanted") return remove({ ...SERVICE_ACCOUNT, ...at });
  if (state !== "missing") return undefined;
  return create({
    ...SERVICE_ACCOUNT,
    metadata: {
      ...at,
      labels: { "eventing.knative.dev/oidc": "enabled" },
      annotations: { description: `Service Account for OIDC Authentication for Subscription "${name}"` },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: false }],
    },
  });
}
