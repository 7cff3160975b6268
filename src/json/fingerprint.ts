import objectHash from "object-hash";
import { canonicalJson } from "./canonical.ts";

/** A SHA-256, in hex, that ignores key order and respects list order. */
export function fingerprint(value: unknown): string {
  // Given an object, object-hash walks prototypes and takes ten times as long.
  return objectHash(canonicalJson(value), { algorithm: "sha256" });
}
