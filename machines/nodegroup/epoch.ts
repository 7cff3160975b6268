/** Nodes refresh their configuration once in this many seconds. */
export const WINDOW_S = 4 * 60 * 60;

/** The end of a group's current window, in Unix seconds. A hash offsets it, so that groups do not refresh together. */
export function updateEpoch(clusterUUID: string, name: string, nowS: number): number {
  const drift = Number(fnv1a64(clusterUUID + name) % BigInt(WINDOW_S));
  return drift + Math.ceil((nowS - drift) / WINDOW_S) * WINDOW_S;
}

function fnv1a64(text: string): bigint {
  return Buffer.from(text).reduce(
    (hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n),
    0xcbf29ce484222325n,
  );
}
