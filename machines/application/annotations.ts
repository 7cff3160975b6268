// kAppNav's UI reads each component's health from annotations on the component.
import type { Health, KubeObject } from "watchkeeper";
import { gradeOf } from "./grade.ts";
import type { Member } from "./members.ts";
import type { Settings } from "./settings.ts";

export const VALUE = "kappnav.status.value";
const FLYOVER = "kappnav.status.flyover";
/** The UI would prefer this to the flyover. */
const TRANSLATED_FLYOVER = "kappnav.status.flyover.nls";
/** `3-5`: generations 3 to 5 of this Deployment differ only by our annotations. */
const SAME_SPEC = "watchkeeper.dev/same-spec";

export type Annotations = Record<string, string | null>;

export interface Annotated {
  value?: string;
  flyover?: string;
  translated: boolean;
  /** For a Deployment: its generation, and the first one that had this spec. */
  generation?: { current: number; first: number };
}

/** Shared, since most members have it and the cache keeps them all. */
const UNANNOTATED: Annotated = { translated: false };

/** Keeps no other annotation: on a Secret, `last-applied-configuration` holds the data. */
export function annotatedOf({ apiVersion, kind, metadata }: KubeObject): Annotated {
  const { annotations = {}, generation: current = 0 } = metadata;
  const [, first, last] = /^(\d+)-(\d+)$/.exec(annotations[SAME_SPEC] ?? "") ?? [];
  const isDeployment = apiVersion === "apps/v1" && kind === "Deployment";
  if (!metadata.annotations && !isDeployment) return UNANNOTATED;
  return {
    value: annotations[VALUE],
    flyover: annotations[FLYOVER],
    translated: TRANSLATED_FLYOVER in annotations,
    generation: isDeployment
      ? { current, first: Number(last) === current ? Number(first) : current }
      : undefined,
  };
}

/**
 * The annotations to patch, if they differ. Annotating a Deployment raises its generation, so it would look
 * unobserved and be annotated again, for ever. The same patch therefore records that the new generation has the
 * old one's spec, which is true because the patch carries the `resourceVersion`.
 */
export function annotationsFor(member: Member, health: Health, settings: Settings): Annotations | undefined {
  const { value, flyover, translated, generation } = member.annotated;
  const wanted = settings.wordFor(gradeOf(health).value);
  // Its Deployment copies annotations onto it.
  const inherits = member.key.kind === "ReplicaSet" && member.owners.some(({ controller }) => controller);
  if (inherits || (health.reason === "NotObserved" && value !== undefined)) return undefined;
  if (value === wanted && flyover === health.reason && !translated) return undefined;
  return {
    [VALUE]: wanted,
    [FLYOVER]: health.reason,
    [TRANSLATED_FLYOVER]: null,
    ...(generation && { [SAME_SPEC]: `${generation.first}-${generation.current + 1}` }),
  };
}
