import { createHash } from "node:crypto";

/** Like `Math.random`, but one seed always gives the same numbers. */
export function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
