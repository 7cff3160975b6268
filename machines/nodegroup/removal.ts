// Deleting the CRD sends an ordinary DELETED event for every group, so an event proves nothing. The proof is two
// live reads in this order: the group is not found, and then the CRD that it was last seen under still stands.
import { read, type Effect, type Outcome } from "watchkeeper";
import { z } from "zod";
import { CRD, NODE_GROUP } from "./inputs.ts";

export const proofSchema = z.enum(["none", "groupAbsent", "proven", "orphaned"]);
export type Proof = z.infer<typeof proofSchema>;

export function nextRead(name: string, proof: Proof | undefined, recordedCrd: string | undefined): Effect {
  return proof === "groupAbsent" ? { ...read(CRD), note: recordedCrd } : read({ ...NODE_GROUP, name });
}

/** Takes in the result of a read. */
export function advance(proof: Proof, outcome: Outcome): Proof {
  const { effect, result } = outcome;
  if (effect.type !== "read" || result === "failed") return proof;
  if (effect.target.kind === NODE_GROUP.kind) return result === "gone" ? "groupAbsent" : "none";
  if (proof !== "groupAbsent") return proof;
  const crd = outcome.result === "done" ? outcome.object?.metadata : undefined;
  return crd && !crd.deletionTimestamp && (effect.note ?? crd.uid) === crd.uid ? "proven" : "orphaned";
}
