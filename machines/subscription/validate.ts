import { X509Certificate } from "node:crypto";
import { groupVersion } from "watchkeeper";
import type { Destination, Reference, Spec } from "./spec.ts";
import { hasHost, parseUri } from "./uri.ts";

const AMOUNT = String.raw`\d+(?:[.,]\d+)?`;
const units = (letters: string): string => letters.replace(/./g, (unit) => `(?:${AMOUNT}${unit})?`);
const DURATION = new RegExp(`^[-+]?P(?:0|(?!$)${units("YMWD")}(?:T(?!$)${units("HMS")})?)$`);

export interface Fault {
  path: string;
  problem: string;
}

/** Every fault of a spec. There may be no webhook to catch them. */
export function* faultsOf(
  spec: Spec,
  namespace: string | undefined,
  crossNamespace: boolean,
): Generator<Fault> {
  const { channel, subscriber, reply, delivery } = spec;
  if (channel) yield* referenceFaults(channel, "spec.channel");
  else yield { path: "spec.channel", problem: "is required" };
  if (channel?.namespace && channel.namespace !== namespace && !crossNamespace) {
    yield {
      path: "spec.channel.namespace",
      problem: "names another namespace, which needs the flag cross-namespace-event-links",
    };
  }
  if (!subscriber && !reply)
    yield { path: "spec.subscriber", problem: "is required unless there is a reply" };
  if (subscriber) yield* destinationFaults(subscriber, "spec.subscriber");
  if (reply) yield* destinationFaults(reply, "spec.reply");
  if (delivery) yield* deliveryFaults(delivery);
}

function* referenceFaults({ apiVersion, group, kind, name }: Reference, path: string): Generator<Fault> {
  if (!kind) yield { path: `${path}.kind`, problem: "is required" };
  if (!name) yield { path: `${path}.name`, problem: "is required" };
  if (!apiVersion && !group)
    yield { path: `${path}.apiVersion`, problem: "is required unless there is a group" };
  if (apiVersion && group && groupVersion(apiVersion).group !== group) {
    yield { path: `${path}.group`, problem: "contradicts apiVersion" };
  }
}

function* destinationFaults({ ref, uri, CACerts }: Destination, path: string): Generator<Fault> {
  if (ref) yield* referenceFaults(ref, `${path}.ref`);
  if (uri === undefined) {
    if (!ref) yield { path, problem: "needs a ref or a uri" };
    return;
  }
  const parsed = parseUri(uri);
  if (!parsed) yield { path: `${path}.uri`, problem: "is not a URI" };
  else if (ref && parsed.scheme) yield { path: `${path}.uri`, problem: "must be relative beside a ref" };
  else if (!ref && !(parsed.scheme && hasHost(parsed)))
    yield { path: `${path}.uri`, problem: "needs a scheme and a host" };
  if (CACerts && !isCertificate(CACerts))
    yield { path: `${path}.CACerts`, problem: "is not a PEM certificate" };
}

function* deliveryFaults({
  deadLetterSink,
  retries,
  format,
}: NonNullable<Spec["delivery"]>): Generator<Fault> {
  const {
    retry = 0,
    backoffPolicy = "linear",
    backoffDelay = "P0",
    timeout = "PT1S",
    retryAfterMax = "P0",
  } = retries;
  const fault = (field: string, problem: string): Fault => ({ path: `spec.delivery.${field}`, problem });
  const isZero = (duration: string): boolean => !/[1-9]/.test(duration);
  if (deadLetterSink) yield* destinationFaults(deadLetterSink, "spec.delivery.deadLetterSink");
  if (retry < 0) yield fault("retry", "must not be negative");
  if (!["linear", "exponential"].includes(backoffPolicy))
    yield fault("backoffPolicy", "must be linear or exponential");
  if (!["json", "binary"].includes(format ?? "json")) yield fault("format", "must be json or binary");
  if (!DURATION.test(backoffDelay)) yield fault("backoffDelay", "must be an ISO 8601 duration, such as PT2S");
  if (!DURATION.test(timeout) || isZero(timeout))
    yield fault("timeout", "must be an ISO 8601 duration other than zero");
  if (!DURATION.test(retryAfterMax) || (retryAfterMax.startsWith("-") && !isZero(retryAfterMax))) {
    yield fault("retryAfterMax", "must be an ISO 8601 duration that is not negative");
  }
}

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}
