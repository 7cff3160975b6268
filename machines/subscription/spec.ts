import { conditionsOf, fieldsAt, metaOf, numberAt, source, stringAt } from "watchkeeper";
import type { Condition, Fields, KindRef, Meta } from "watchkeeper";

export const GROUP = "messaging.knative.dev";
export const SUBSCRIPTION = { apiVersion: `${GROUP}/v1`, kind: "Subscription" };

export interface Reference {
  apiVersion?: string;
  group?: string;
  kind?: string;
  namespace?: string;
  name?: string;
  address?: string;
}

export interface Destination {
  ref?: Reference;
  uri?: string;
  CACerts?: string;
  audience?: string;
}

export interface Retries {
  retry?: number;
  backoffPolicy?: string;
  backoffDelay?: string;
  timeout?: string;
  retryAfterMax?: string;
}

export interface Spec {
  channel?: Reference;
  subscriber?: Destination;
  reply?: Destination;
  delivery?: { deadLetterSink?: Destination; retries: Retries; format?: string };
}

/** The fields of `status` that are ours. */
export interface Status {
  observedGeneration?: number;
  conditions: Condition[];
  physicalSubscription?: Fields;
  auth?: Fields;
}

export interface Subscription {
  self: Meta;
  spec: Spec;
  status: Status;
}

export const subscriptions = source({
  kind: SUBSCRIPTION,
  select: (object): Subscription => ({
    self: metaOf(object),
    spec: specOf(object.spec),
    status: statusOf(object.status),
  }),
  index: ({ metadata }) => [metadata.uid],
});

export function specOf(spec: unknown): Spec {
  const delivery = fieldsAt(spec, "delivery");
  return {
    channel: referenceOf(fieldsAt(spec, "channel")),
    subscriber: unlessEmpty(destinationOf(fieldsAt(spec, "subscriber"))),
    reply: unlessEmpty(destinationOf(fieldsAt(spec, "reply"))),
    delivery: delivery && {
      deadLetterSink: destinationOf(fieldsAt(delivery, "deadLetterSink")),
      retries: retriesOf(delivery),
      format: stringAt(delivery, "format"),
    },
  };
}

export function referenceOf(raw: Fields | undefined): Reference | undefined {
  const text = (key: string): string | undefined => stringAt(raw, key) || undefined;
  return (
    raw && {
      apiVersion: text("apiVersion"),
      group: text("group"),
      kind: text("kind"),
      namespace: text("namespace"),
      name: text("name"),
      address: text("address"),
    }
  );
}

export function retriesOf(delivery: unknown): Retries {
  return {
    retry: numberAt(delivery, "retry"),
    backoffPolicy: stringAt(delivery, "backoffPolicy"),
    backoffDelay: stringAt(delivery, "backoffDelay"),
    timeout: stringAt(delivery, "timeout"),
    retryAfterMax: stringAt(delivery, "retryAfterMax"),
  };
}

export function kindOf({ apiVersion, group = "", kind = "" }: Reference): KindRef {
  return apiVersion ? { apiVersion, kind } : { group, kind };
}

export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.values(value).some((field) => field !== undefined) ? value : undefined;
}

function destinationOf(raw: Fields | undefined): Destination | undefined {
  return (
    raw && {
      ref: referenceOf(fieldsAt(raw, "ref")),
      uri: stringAt(raw, "uri"),
      CACerts: stringAt(raw, "CACerts") || undefined,
      audience: stringAt(raw, "audience") || undefined,
    }
  );
}

function statusOf(status: unknown): Status {
  return {
    observedGeneration: numberAt(status, "observedGeneration"),
    conditions: conditionsOf(status),
    physicalSubscription: fieldsAt(status, "physicalSubscription"),
    auth: fieldsAt(status, "auth"),
  };
}
