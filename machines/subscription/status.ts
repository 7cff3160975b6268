import {
  byteOrder,
  patchStatus,
  withCondition,
  type Condition,
  type Effect,
  type Notice,
  type Settled,
} from "watchkeeper";
import { accountName } from "./identity.ts";
import type { State } from "./machine.ts";
import type { Observation } from "./observe.ts";

type Verdict = Omit<Condition, "lastTransitionTime">;

const IDENTITY = "OIDCIdentityCreated";
const RESOLVED = "ReferencesResolved";
const ADDED = "AddedToChannel";
const CHANNEL_READY = "ChannelReady";
const STEP_ORDER = [IDENTITY, RESOLVED, ADDED, CHANNEL_READY];
const READY_ORDER = [RESOLVED, IDENTITY, ADDED, CHANNEL_READY];

const stop = (type: string, status: string, reason: string): Verdict => ({ type, status, reason });

/** The condition at which each state stops. The states of a write in progress are not reported. */
const STOPS: Partial<Record<State, Verdict>> = {
  "pending.identityFailed": stop(
    IDENTITY,
    "False",
    "Unable to resolve service account for OIDC authentication",
  ),
  "pending.invalid": stop(RESOLVED, "False", "InvalidSpec"),
  "pending.awaitingChannel": stop(RESOLVED, "Unknown", "ChannelReferenceFailed"),
  "pending.awaitingSubscriber": stop(RESOLVED, "False", "SubscriberResolveFailed"),
  "pending.awaitingReply": stop(RESOLVED, "False", "ReplyResolveFailed"),
  "pending.awaitingDeadLetterSink": stop(RESOLVED, "False", "DeadLetterSinkResolveFailed"),
  "pending.syncFailed": stop(ADDED, "False", "PhysicalChannelSyncFailed"),
  "pending.awaitingVerdict": stop(CHANNEL_READY, "Unknown", "SubscriptionNotMarkedReadyByChannel"),
  "pending.rejectedByChannel": stop(CHANNEL_READY, "False", "SubscriptionNotMarkedReadyByChannel"),
  "finalizing.syncFailed": stop(ADDED, "False", "PhysicalChannelSyncFailed"),
};

export function status({ state, reason, seen, at }: Settled<Observation, State>): Effect | undefined {
  const { self, status: observed, identity, resolution } = seen;
  const stopped = STOPS[state];
  if (!stopped && state !== "ready") return undefined;
  const failed = stopped ? [{ message: reason, ...stopped }] : [];
  if (self.deleting)
    return patchStatus(self, observed, {
      ...observed,
      conditions: conditions(observed.conditions, failed, at),
    });

  const passed = STEP_ORDER.slice(0, stopped && STEP_ORDER.indexOf(stopped.type)).map((type): Verdict => {
    const off = type === IDENTITY && identity?.state === "off";
    return { type, status: "True", reason: off ? "authentication-oidc feature disabled" : undefined };
  });
  const account =
    identity?.state === "present" ? { serviceAccountName: accountName(self.name) } : observed.auth;
  return patchStatus(self, observed, {
    observedGeneration: self.generation,
    conditions: conditions(observed.conditions, [...passed, ...failed], at),
    physicalSubscription: Object.assign({}, observed.physicalSubscription, resolution?.physical),
    auth: identity?.state === "off" ? undefined : account,
  });
}

/** Steps that were not reached keep their condition, and so do other writers. */
function conditions(observed: Condition[], verdicts: Verdict[], at: number): Condition[] {
  const set = (list: Condition[], verdict: Verdict): Condition[] =>
    withCondition(list, verdict, at, "lastTransitionTime");
  const unseen = STEP_ORDER.filter((type) => !observed.some((condition) => condition.type === type));
  const steps = [...unseen.map((type) => ({ type, status: "Unknown" })), ...verdicts].reduce(set, observed);
  const parts = READY_ORDER.flatMap((type) => steps.filter((condition) => condition.type === type));
  const worst = parts.find((part) => part.status === "False") ?? parts.find((part) => part.status !== "True");
  return set(steps, { status: "True", ...worst, type: "Ready" }).toSorted((a, b) =>
    byteOrder(a.type, b.type),
  );
}

export function events({
  state,
  reason,
  seen: { self, status },
  failures,
}: Settled<Observation, State>): Notice[] {
  const warning = (reason: string, message: string): Notice => ({
    about: self,
    type: "Warning",
    reason,
    message,
  });
  const notices = failures
    .filter(
      (failure) => failure.name !== "ensureIdentity" && failure.status !== 404 && failure.status !== 409,
    )
    .map(({ name, message }) =>
      warning(name === "status" ? "UpdateFailed" : "FinalizerUpdateFailed", message),
    );
  const stopped =
    state === "pending.identityFailed" || state === "pending.awaitingVerdict" ? undefined : STOPS[state];
  if (stopped?.reason) notices.push(warning(stopped.reason, reason));
  const wasReady = status.conditions.some(
    (condition) => condition.type === "Ready" && condition.status === "True",
  );
  if (state === "ready" && !wasReady) {
    notices.push({
      about: self,
      type: "Normal",
      reason: "SubscriptionReadinessChanged",
      message: `Subscription ${self.name} is Ready.`,
    });
  }
  return notices;
}
