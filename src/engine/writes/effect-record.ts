import { quickJson } from "../../json/canonical.ts";
import { keyOf } from "../../kube/objects.ts";
import type { EffectRecord } from "../../store/records.ts";
import type { NamedEffect, Outcome } from "../define/effects.ts";
import { concernsSecret } from "./executor.ts";

const LONGEST_BODY = 2000;

/** What history keeps of an effect, with or without its outcome. */
export function effectRecord(sent: NamedEffect | Outcome, ms?: number): EffectRecord {
  const { name, effect } = sent;
  const body = "body" in effect && !concernsSecret(effect) ? quickJson(effect.body) : undefined;
  return {
    name,
    type: effect.type,
    target: effect.target && keyOf(effect.target),
    body: body && body.length > LONGEST_BODY ? `${body.slice(0, LONGEST_BODY)}…` : body,
    status: "status" in sent ? sent.status : undefined,
    message: "message" in sent ? sent.message : undefined,
    ms,
  };
}
