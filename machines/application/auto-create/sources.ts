import {
  fieldsAt,
  keyText,
  metaOf,
  source,
  type Fields,
  type KubeObject,
  type Meta,
  type ObjectKey,
  type Ref,
} from "watchkeeper";
import { APPLICATION, componentKindsOf, type GroupKind } from "../kinds.ts";
import type { Labels } from "../selector.ts";
import { AUTO_CREATED, wishesOf, type Wish } from "./wishes.ts";

/** A workload, and the Applications that it wants. */
export interface Workload {
  self: Ref & { uid: string };
  createdAt: string;
  wishes: Wish[];
}

function selectWorkload(object: KubeObject): Workload {
  const { apiVersion, kind, metadata } = object;
  const { namespace, name, uid, creationTimestamp: createdAt = "" } = metadata;
  return { self: { apiVersion, kind, namespace, name, uid }, createdAt, wishes: wishesOf(object) };
}

export function keysWanted({ self: { namespace }, wishes }: Workload): ObjectKey[] {
  return wishes.map(({ name }) => ({ ...APPLICATION, namespace, name }));
}

const anyWorkload = source({
  select: selectWorkload,
  index: (_, workload) => keysWanted(workload).map(keyText),
});

export const workloads = ["Deployment", "StatefulSet"].map((kind) => ({
  ...anyWorkload,
  kind: { group: "apps", kind },
}));

/** An Application that has a wanted name, or that was once wanted. */
export interface Existing {
  self: Meta;
  ours: boolean;
  labels: Labels;
  selector?: Fields;
  kinds: GroupKind[];
}

export const existingApplications = source({
  kind: APPLICATION,
  select: (object): Existing => ({
    self: metaOf(object),
    ours: object.metadata.labels?.[AUTO_CREATED] === "true",
    labels: object.metadata.labels ?? {},
    selector: fieldsAt(object, "spec", "selector"),
    kinds: componentKindsOf(object),
  }),
});
