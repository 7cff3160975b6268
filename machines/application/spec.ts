import { conditionsOf, dig, metaOf, source, type Condition, type KubeObject, type Meta } from "watchkeeper";
import { VALUE } from "./annotations.ts";
import { APPLICATION, componentKindsOf, type GroupKind } from "./kinds.ts";
import { OWNED_KINDS, parseOwnedKinds } from "./owned-kinds.ts";
import { parseSelector, type Selector } from "./selector.ts";
import { splitList } from "./text.ts";

/** What decides an Application's members. */
export interface Scope {
  namespace: string;
  name: string;
  kinds: GroupKind[];
  selector: Selector;
  /** As `kappnav.component.namespaces` asks for them. */
  otherNamespaces: string[];
}

/** The fields of `status` that we write, as they are stored. */
export interface Status {
  observedGeneration?: unknown;
  componentsReady?: unknown;
  components?: unknown;
  conditions: Condition[];
}

export interface Application {
  self: Meta;
  scope: Scope;
  addOwnerRef: boolean;
  /** As its annotation records them. */
  ownedKinds: GroupKind[];
  status: Status;
  /** The annotation `kappnav.status.value`. */
  word?: string;
}

/** Each value of the selector is looked up for each kind in each namespace, at every change. */
const MOST_LOOKUPS = 10_000;

export function scopeOf(object: KubeObject): Scope {
  const scope = writtenScopeOf(object);
  const values = scope.selector.requirements.reduce((sum, one) => sum + (one.values.length || 1), 0);
  const lookups = (values || 1) * (scope.kinds.length || 1) * (scope.otherNamespaces.length + 1);
  if (lookups <= MOST_LOOKUPS) return scope;
  const invalid = `its selector's values, times its kinds, times its namespaces, are over ${MOST_LOOKUPS}`;
  return { ...scope, kinds: [], otherNamespaces: [], selector: { requirements: [], invalid } };
}

function writtenScopeOf(object: KubeObject): Scope {
  const { namespace = "", name, annotations } = object.metadata;
  return {
    namespace,
    name,
    kinds: componentKindsOf(object),
    selector: parseSelector(dig(object, "spec", "selector")),
    otherNamespaces: splitList(annotations?.["kappnav.component.namespaces"]).filter(
      (one) => one !== namespace,
    ),
  };
}

export const applications = source({
  kind: APPLICATION,
  select: (object): Application => ({
    self: metaOf(object),
    scope: scopeOf(object),
    addOwnerRef: dig(object, "spec", "addOwnerRef") === true,
    ownedKinds: parseOwnedKinds(object.metadata.annotations?.[OWNED_KINDS]).slice(0, MOST_LOOKUPS),
    status: {
      observedGeneration: dig(object.status, "observedGeneration"),
      componentsReady: dig(object.status, "componentsReady"),
      components: dig(object.status, "components"),
      conditions: conditionsOf(object.status),
    },
    word: object.metadata.annotations?.[VALUE],
  }),
});
