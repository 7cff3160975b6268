import { mailbox } from "watchkeeper";
import type { Entry } from "../entry.ts";
import type { Problem } from "../problems.ts";

/** A group's entry, or why it has none. */
export interface Proposal {
  entry?: Entry;
  problem?: Problem;
  /** Comes before both if the group has machines to lose. Only the publisher knows whether its stored entry has zones. */
  ifLive?: Problem;
}

/** What a group wants done with its entry. `crd` is the uid of the CRD under which it is seen. */
export type Intent = (Proposal & { ownsMachines: boolean; crd: string | undefined }) | "keep" | "remove";

export interface Answer {
  stored?: Entry;
  /** The uid that is recorded with the stored entry. */
  crd?: string;
  /** The output holds the proposed entry. */
  published: boolean;
  /** The keys in which the proposed entry differs from the stored one. */
  differs?: string[];
  problem?: Problem;
  /** What holds up a write that this group is waiting for. */
  obstacle?: string;
}

export const publisherMailbox = mailbox<Intent, Answer>("nodegroup-publisher");
