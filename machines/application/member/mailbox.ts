import { mailbox, type Meta } from "watchkeeper";
import type { Annotations } from "../annotations.ts";
import type { Member } from "../members.ts";

/** What one Application wants changed on a member. It is void once the member is no longer as the Application saw it. */
export interface Edit {
  member: Member;
  annotations?: Annotations;
  adoptBy?: Meta;
  /** The uid of the Application. */
  releaseBy?: string;
}

/** The only answer is that the server refuses a change of owners. Success shows on the member itself. */
export const memberMailbox = mailbox<Edit, "refused">("member");
