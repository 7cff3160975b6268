import type { Reads } from "watchkeeper";
import { gradeOf, UNKNOWN, type Grade } from "./grade.ts";
import { membershipOf, type Membership } from "./membership.ts";
import type { Settings } from "./settings.ts";
import type { Scope } from "./spec.ts";

/** An Application in the graph of membership, which may have diamonds and cycles. */
export interface Node extends Membership {
  scope: Scope;
  parents: Node[];
  /** Every grade among all that it reaches. */
  grades: Set<Grade>;
}

export interface Graph {
  root: Node;
  nodes: Node[];
  nodeOf(scope: Scope): Node;
}

/** Visits each Application that `scope` reaches once, so the result depends on no order and on no stored status. */
export function walk(cluster: Reads, scope: Scope, settings: Settings): Graph {
  const nodes = new Map<string, Node>();
  const nodeOf = (scope: Scope): Node => {
    const id = `${scope.namespace}/${scope.name}`;
    const node = nodes.get(id) ?? {
      scope,
      parents: [],
      grades: new Set(),
      ...membershipOf(cluster, scope, settings),
    };
    nodes.set(id, node);
    return node;
  };
  const root = nodeOf(scope);
  // A Map's iterator also yields what is added on the way.
  for (const node of nodes.values()) {
    for (const found of node.found) if (found.scope) nodeOf(found.scope).parents.push(node);
  }
  const holders = new Map<Grade, Set<Node>>();
  for (const node of nodes.values()) {
    for (const grade of ownGrades(node))
      holders.set(grade, (holders.get(grade) ?? new Set<Node>()).add(node));
  }
  for (const [grade, own] of holders) for (const node of withAncestors(own)) node.grades.add(grade);
  return { root, nodes: [...nodes.values()], nodeOf };
}

function ownGrades({ found, unreadable }: Node): Set<Grade> {
  const grades = new Set(found.flatMap(({ health }) => (health ? [gradeOf(health)] : [])));
  return found.length === 0 || unreadable.length > 0 ? grades.add(UNKNOWN) : grades;
}

export function withAncestors(nodes: Iterable<Node>): Set<Node> {
  const reached = new Set(nodes);
  for (const { parents } of reached) for (const parent of parents) reached.add(parent);
  return reached;
}
