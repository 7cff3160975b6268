import { mailbox } from "watchkeeper";

/**
 * What a routemap says of a resource: that traffic may reach it, that it has seen the resource leave and has
 * routed around it, or that the routemap itself is gone.
 */
export type Use = "hold" | "drained" | "release";

/** The finalizer cannot be added, or is no longer there on the asker's account. */
export type Answer = "failed" | "released";

export const finalizerMailbox = mailbox<Use, Answer>("routemap-finalizer");
