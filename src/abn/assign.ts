import { createHash } from "node:crypto";

export interface Version {
  weight: number;
  signature: string;
}

/**
 * The index of a user's version, by weighted rendezvous hashing. Shares are proportional to the weights, every
 * replica agrees, and a change to one version moves users only to or from that version.
 */
export function assign(user: string, versions: Version[]): number {
  const scores = versions.map(({ weight, signature }, index) => {
    const hash = createHash("sha256").update(`${user}\0${signature}\0${index}`).digest();
    const uniform = (Number(hash.readBigUInt64BE() >> 12n) + 0.5) / 2 ** 52;
    return -weight / Math.log(uniform);
  });
  return scores.indexOf(scores.reduce((best, score) => Math.max(best, score), 0));
}
