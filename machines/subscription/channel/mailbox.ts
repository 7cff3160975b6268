import { mailbox, type Fields } from "watchkeeper";

/** One item of a channel's `spec.subscribers`. */
export type Entry = Fields & { uid: string; generation: number };

/** What a Subscription wants of a channel: this entry, whatever entry it has, or none. */
export type Intent = Entry | "keep" | "remove";

export interface Answer {
  /** `added` becomes `accepted` or `rejected` when the channel's own controller reports on that generation. */
  state: "added" | "accepted" | "rejected" | "removed" | "failed";
  message?: string;
}

export const channelMailbox = mailbox<Intent, Answer>("channel");
