import { addFinalizer, removeFinalizer, statechart, type ObjectKey } from "watchkeeper";
import { identityEffect } from "./identity.ts";
import { channelName, FINALIZER, OLD_FINALIZER, type Observation } from "./observe.ts";

const unresolved = {
  reason: ({ resolution }: Observation): string => (resolution?.failed ? resolution.message : ""),
  blocker: ({ resolution }: Observation): ObjectKey | undefined =>
    resolution?.failed ? resolution.blocker : undefined,
};

/** A state that waits on the channel: `say` gets its name and what it last said. */
function onChannel(say: (channel: string, message: string | undefined) => string): typeof unresolved {
  return {
    reason: (seen) => say(channelName(seen), seen.channel?.answer?.message),
    blocker: ({ channel }) => channel?.key,
  };
}

const syncFailed = onChannel((channel, message) => `Cannot update ${channel}: ${message}`);

export const chart = statechart<Observation>()
  .setup({
    guards: {
      deleting: ({ self }) => self.deleting,
      lacksFinalizer: ({ self }) => !self.finalizers.includes(FINALIZER),
      identityFailed: ({ identityFailure }) => identityFailure !== undefined,
      identityWrong: ({ identity }) => identity?.state === "missing" || identity?.state === "unwanted",
      specInvalid: ({ resolution }) => resolution?.failed === "spec",
      channelMissing: ({ resolution }) => resolution?.failed === "channel",
      subscriberMissing: ({ resolution }) => resolution?.failed === "subscriber",
      replyMissing: ({ resolution }) => resolution?.failed === "reply",
      deadLetterSinkMissing: ({ resolution }) => resolution?.failed === "deadLetterSink",
      channelFailed: ({ channel }) => channel?.answer?.state === "failed",
      entryLeftBehind: ({ channel }) => channel?.leaving === true,
      notOnChannel: ({ channel }) => channel?.answer === undefined,
      noVerdict: ({ channel }) => channel?.answer?.state === "added",
      rejected: ({ channel }) => channel?.answer?.state === "rejected",
      holdsFinalizer: ({ self }) =>
        self.finalizers.some((name) => name === FINALIZER || name === OLD_FINALIZER),
    },
    effects: {
      addFinalizer: ({ self }) => addFinalizer(self, FINALIZER),
      ensureIdentity: ({ self, identity }) => identity && identityEffect(self, identity),
      removeFinalizer: ({ self }) => removeFinalizer(self, FINALIZER, OLD_FINALIZER),
    },
  })
  .createMachine({
    id: "subscription",
    states: {
      pending: {
        states: {
          deciding: {
            always: [
              { guard: "deleting", target: "#finalizing" },
              { guard: "lacksFinalizer", target: "addingFinalizer" },
              { guard: "identityFailed", target: "identityFailed" },
              { guard: "identityWrong", target: "ensuringIdentity" },
              { guard: "specInvalid", target: "invalid" },
              { guard: "channelMissing", target: "awaitingChannel" },
              { guard: "subscriberMissing", target: "awaitingSubscriber" },
              { guard: "replyMissing", target: "awaitingReply" },
              { guard: "deadLetterSinkMissing", target: "awaitingDeadLetterSink" },
              { guard: "channelFailed", target: "syncFailed" },
              { guard: "entryLeftBehind", target: "leavingOldChannel" },
              { guard: "notOnChannel", target: "joiningChannel" },
              { guard: "noVerdict", target: "awaitingVerdict" },
              { guard: "rejected", target: "rejectedByChannel" },
              { target: "#ready" },
            ],
          },
          addingFinalizer: { invoke: { src: "addFinalizer" } },
          ensuringIdentity: { invoke: { src: "ensureIdentity" } },
          identityFailed: {
            invoke: { src: "ensureIdentity" },
            reason: ({ identityFailure }) => `Cannot ensure the OIDC ServiceAccount: ${identityFailure}`,
          },
          invalid: unresolved,
          awaitingChannel: unresolved,
          awaitingSubscriber: unresolved,
          awaitingReply: unresolved,
          awaitingDeadLetterSink: unresolved,
          leavingOldChannel: onChannel((channel) => `Leaving ${channel}, its former channel.`),
          joiningChannel: onChannel((channel) => `Joining ${channel}.`),
          syncFailed,
          awaitingVerdict: {
            ...onChannel((channel) => `${channel} has the entry, and has not reported on this generation.`),
            // A prompt channel then costs one status write, not two.
            holdStatusMs: 1000,
          },
          rejectedByChannel: onChannel(
            (channel, message) => `${channel} rejects the entry: ${message || "it gives no reason"}`,
          ),
        },
      },
      ready: { reason: (seen) => `${channelName(seen)} delivers to it.` },
      finalizing: {
        states: {
          deciding: {
            always: [
              { guard: "channelFailed", target: "syncFailed" },
              { guard: "entryLeftBehind", target: "leavingChannel" },
              { guard: "holdsFinalizer", target: "removingFinalizer" },
              { target: "awaitingOtherFinalizers" },
            ],
          },
          leavingChannel: onChannel((channel) => `Leaving ${channel}.`),
          syncFailed,
          removingFinalizer: { invoke: { src: "removeFinalizer" } },
          awaitingOtherFinalizers: {
            reason: ({ self }) => `Held by the finalizers ${self.finalizers.join(", ")}.`,
          },
        },
      },
      deleted: {},
    },
  });

export type State = ReturnType<typeof chart.stateOf>;
