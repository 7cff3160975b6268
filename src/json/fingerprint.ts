import { hash } from "node:crypto";
import { canonicalJson } from "./canonical.ts";

/** A SHA-256, in hex, that ignores key order and respects list order. */
export function fingerprint(value: unknown): string {
  return hash("sha256", canonicalJson(value));
}
