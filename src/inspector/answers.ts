// What the HTTP API answers. The page and the commands share these types, so this file imports no code.
import type { Picture } from "../engine/define/picture.ts";
import type { ObjectKey } from "../kube/objects.ts";
import type { Step } from "../store/records.ts";

/** The answer of each `GET /api/NAME`. */
export interface Answers {
  fleet: Fleet;
  actors: { actors: ActorSummary[]; total: number; next: string | null };
  actor: ActorDetail;
  history: { steps: HistoryStep[]; more: boolean };
  charts: Record<string, Outline>;
}

/** The most that one answer holds. The store keeps fewer steps of an actor. */
export const MOST_ACTORS = 5000;
export const MOST_STEPS = 2000;

/** An answer is taken on trust: the server that made it has the same types. */
export const parseAnswer: <Name extends keyof Answers>(json: string) => Answers[Name] = JSON.parse;

export type Query = Record<string, string | number | undefined>;

export interface ActorId {
  machine: string;
  /** The object's uid, or the key that the controller made. */
  key: string;
}

export interface ActorSummary extends ActorId {
  group: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
  state: string;
  since: string;
  reason: string;
  paused: boolean;
  /** The actor has ended. Its history is still there. */
  retired: boolean;
}

export interface HistoryStep extends Omit<Step, "at"> {
  id: number;
  at: string;
}

export interface Fleet {
  /** The API server's address, or the state file's path. */
  source: string;
  machines: { name: string; total: number; states: Record<string, number> }[];
  /** How many actors are pending, finalizing, paused or failing to write. */
  stuck: number;
  retired: number;
  /** The largest groups of stuck actors. */
  causes: Cause[];
  recent: { actor: ActorSummary; step: HistoryStep }[];
  /** Absent for a state file. */
  health?: Health;
}

/** Actors of one machine that are in one state and wait for one object. */
export interface Cause {
  count: number;
  blocker?: ObjectKey;
  /** The one that has waited longest. */
  oldest: ActorSummary;
}

export interface Health {
  /** Each is one answer to "why did nothing happen?". */
  warnings: string[];
  workflows: { name: string; leading: boolean }[];
  /** Those that are not up come first. */
  watches: { label: string; health: "up" | "loading" | "down" }[];
  /** Kinds that a machine reads and the cluster does not serve. */
  unserved: string[];
  queues: Record<string, number>;
}

export interface ActorDetail extends ActorSummary {
  /** Why its writes are not being sent, unless that is a pause. */
  held?: string;
  failures: { effect: string; message: string; retryAt: string }[];
  /** What it waits for, what that waits for, and so on. The last is the root, or closes a cycle. */
  blockers: Blocker[];
  /** Absent for a state file and for a retired actor. */
  live?: { reads: Some<Link>; readers: Some<ActorSummary>; pictures: Picture[] };
  /** The actors of the objects in the pictures, by `group/kind/namespace/name` or by uid. */
  pictured: Record<string, ActorId>;
}

/** Something that an actor depends on. */
export interface Link {
  label: string;
  /** Absent for a list, or a fact about the cluster. */
  object?: ObjectKey;
  missing?: boolean;
  actor?: ActorSummary;
}

export interface Blocker extends Link {
  /** Its actor is stuck too. Otherwise that actor's state is no part of the cause. */
  stuck: boolean;
  /** Its actor has come up before. */
  cycle: boolean;
}

/** The start of a list that may be long. */
export interface Some<T> {
  items: T[];
  total: number;
}

/** A statechart as plain data. States have their full names, and each follows its parent. */
export interface Outline {
  states: { name: string; initial?: string; invokes: string[] }[];
  /** In the order in which they are tried. Without `from`, from any state. */
  transitions: Transition[];
}

export interface Transition {
  from?: string;
  to: string;
  label: string;
}
