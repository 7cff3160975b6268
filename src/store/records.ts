import type { ObjectKey } from "../kube/objects.ts";

/** What is stored of an actor. */
export interface ActorRecord {
  machine: string;
  /** The object's uid, or the key that the controller made. */
  key: string;
  object: ObjectKey;
  uid: string;
  state: string;
  since: number;
  reason: string;
  blocker?: ObjectKey;
  memory?: unknown;
  ledger?: unknown;
  paused?: true;
  /** When the actor ended. */
  retired?: number;
}

/** Something that woke an actor. It names fields, never their values. */
export interface Trigger {
  cause: string;
  object?: ObjectKey;
  fields?: string[];
  /** The field managers that wrote to the object last. */
  writers?: string[];
}

/** One attempt at an effect. */
export interface EffectRecord {
  /** As the chart names it, or `status`. */
  name: string;
  type: string;
  target?: ObjectKey;
  /** JSON, cut short if long, and left out for a Secret. */
  body?: string;
  /** The HTTP status: 0 if there was no reply, and absent if nothing was sent. */
  status?: number;
  message?: string;
  ms?: number;
}

/** A row of history: what ended or changed, and the state that it led to. */
export interface Step {
  at: number;
  from: string;
  to: string;
  reason: string;
  triggers: Trigger[];
  effects: EffectRecord[];
}
