import { describe, type Fields, type ObjectKey, type Reads } from "watchkeeper";
import type { Entry } from "./channel/mailbox.ts";
import { resolveDestination, type Address } from "./destination.ts";
import { Problem } from "./lookup.ts";
import { resolveChannel, type PhysicalChannel } from "./physical-channel.ts";
import { unlessEmpty, type Destination, type Subscription } from "./spec.ts";
import { faultsOf } from "./validate.ts";

export type Step = "spec" | "channel" | "subscriber" | "reply" | "deadLetterSink";

export type Resolution = {
  /** The fields of `status.physicalSubscription` that the steps so far have set or cleared. */
  physical: Fields;
} & (
  | { failed: Step; message: string; blocker?: ObjectKey }
  | { failed?: undefined; channel: ObjectKey; entry: Entry }
);

export interface Rules {
  clusterDomain: string;
  crossNamespace: boolean;
}

/** Turns a spec into its entry, step by step, stopping at the first that fails. */
export function resolve(cluster: Reads, { self, spec }: Subscription, rules: Rules): Resolution {
  const physical: Fields = {};
  const fail = (failed: Step, field: string, { message, blocker }: Problem): Resolution => ({
    physical,
    failed,
    message: `${field}: ${message}`,
    blocker,
  });
  const locate = (destination: Destination | undefined): Address | Problem | undefined =>
    destination && resolveDestination(cluster, destination, self.namespace, rules.clusterDomain);

  const faults = [...faultsOf(spec, self.namespace, rules.crossNamespace)];
  if (faults.length > 0 || !spec.channel) {
    return {
      physical,
      failed: "spec",
      message: faults.map(({ path, problem }) => `${path} ${problem}`).join("; "),
    };
  }
  const channel = resolveChannel(cluster, spec.channel, self.namespace);
  if (channel instanceof Problem) return fail("channel", "spec.channel", channel);

  for (const role of ["subscriber", "reply"] as const) {
    const address = locate(spec[role]);
    if (address instanceof Problem) return fail(role, `spec.${role}`, address);
    Object.assign(physical, fieldsFor(role, address));
  }
  const destinations = { ...physical };

  const deadLetterSink = locate(spec.delivery?.deadLetterSink) ?? inheritedSink(channel);
  Object.assign(
    physical,
    fieldsFor("deadLetterSink", deadLetterSink instanceof Problem ? undefined : deadLetterSink),
  );
  if (deadLetterSink instanceof Problem)
    return fail("deadLetterSink", "spec.delivery.deadLetterSink", deadLetterSink);

  const delivery = unlessEmpty({ deadLetterSink, ...(spec.delivery ?? channel).retries });
  const { uid, name, generation } = self;
  return { physical, channel: channel.key, entry: { uid, name, generation, ...destinations, delivery } };
}

function inheritedSink({ key, deadLetterSink }: PhysicalChannel): Address | Problem | undefined {
  if (deadLetterSink?.uri !== "") return deadLetterSink;
  return new Problem(`${describe(key)} has a dead-letter sink, but has not published its URI`, key);
}

/** `null` would reach the channel, so an absent field is `undefined`. */
function fieldsFor(role: Step, address: Address | undefined): Fields {
  return {
    [`${role}Uri`]: address?.uri,
    [`${role}CACerts`]: address?.CACerts,
    [`${role}Audience`]: address?.audience,
  };
}
