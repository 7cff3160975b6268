import { byteOrder, type ObjectKey } from "watchkeeper";
import { gradeOf, worstOf, type Grade, type Value } from "./grade.ts";
import type { Graph, Node } from "./graph.ts";

/** Nested Applications are opened, nearest first, until this many of their members are shown. */
const MOST_NESTED = 300;

export interface Component extends Grade {
  key: ObjectKey;
  foreign: boolean;
  /** Absent for an Application. */
  message?: string;
  children?: Component[];
}

/** The root's direct members, with those of nested Applications beneath them. Each Application is opened once. */
export function componentsOf({ root, nodeOf }: Graph, precedence: readonly Value[]): Component[] {
  const nested = new Map<Node, Component | undefined>([[root, undefined]]);
  const open = (node: Node): Component[] =>
    node.found
      .map(({ member: { key }, foreign, health, scope }): Component => {
        if (health) {
          // Built with a spread, each would take over twice the memory.
          const { value, status } = gradeOf(health);
          return { key, foreign, value, status, message: health.message };
        }
        const child = nodeOf(scope);
        const component = { key, foreign, ...worstOf(child.grades, precedence) };
        if (!nested.has(child)) nested.set(child, component);
        return component;
      })
      .sort(inOrder);
  const components = open(root);
  let room = MOST_NESTED;
  for (const [node, component] of nested) {
    if (!component || node.found.length > room) continue;
    room -= node.found.length;
    component.children = open(node);
  }
  return components;
}

export function inOrder({ key: a }: Component, { key: b }: Component): number {
  return byteOrder(a.group, b.group) || byteOrder(a.kind, b.kind) || byteOrder(a.name, b.name);
}
