import type { Member } from "./members.ts";
import type { Membership } from "./membership.ts";
import type { Ownership } from "./ownership.ts";
import type { Settings } from "./settings.ts";
import type { Application } from "./spec.ts";
import { someOf } from "./text.ts";

/** Why an Application does less than its spec seems to ask. It names no foreign member and quotes no server. */
export interface Explanation {
  reason: string;
  message: string;
}

export function explain(
  { scope: { selector }, addOwnerRef }: Application,
  { notServed, ignored }: Membership,
  { ownership, refused }: { ownership?: Ownership; refused: Member[] },
  { foreignMembers }: Settings,
): Explanation | undefined {
  const explanations: Explanation[] = [];
  const add = (reason: string, message: string): number => explanations.push({ reason, message });
  const notOwned = (members: Member[] = [], why: string): void => {
    const names = members.map(({ key }) => `${key.kind} ${key.name}`);
    if (names.length > 0) add("NotOwned", `${why}: ${someOf(names)}.`);
  };

  if (notServed.length > 0)
    add("KindNotServed", `Not served by this cluster: ${someOf([...new Set(notServed)])}.`);
  if (selector.requirements.length === 0 && !selector.invalid) {
    add("EmptySelector", "The selector is missing or empty, so it matches nothing.");
  }
  if (ignored.length > 0) {
    const why = foreignMembers
      ? "invalid or outside the managed namespaces"
      : "applications.foreignMembers is off";
    add("NamespaceIgnored", `Not searched (${why}): ${someOf(ignored)}.`);
  }
  if (addOwnerRef && !ownership)
    add("NotOwned", "addOwnerRef has no effect while applications.ownerRefs is off.");
  for (const group of new Set(ownership?.inexactKind.map(({ key }) => key.group))) {
    const members = ownership?.inexactKind.filter(({ key }) => key.group === group);
    notOwned(members, `Not owned until componentKinds lists the kind with group: "${group}"`);
  }
  notOwned(ownership?.otherCase, "Not owned, because a label's value differs from the selector's in case");
  notOwned(refused, "The server refuses to change the owner references of");

  const [first] = explanations;
  return first && { reason: first.reason, message: explanations.map(({ message }) => message).join(" ") };
}
