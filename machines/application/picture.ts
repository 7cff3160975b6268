import { describe, keyOf, type Item, type Picture, type TreeItem } from "watchkeeper";
import type { Component } from "./components.ts";
import type { Value } from "./grade.ts";
import type { Observation } from "./observe.ts";

const TONES: Record<Value, Item["tone"]> = {
  Normal: "good",
  Warning: "waiting",
  Problem: "bad",
  Unknown: undefined,
};

function branch({ key, value, message, children }: Omit<Component, "status" | "foreign">): TreeItem {
  return {
    label: describe(key),
    note: message ?? value,
    tone: TONES[value],
    object: key,
    children: children?.map(branch),
  };
}

export function picture({ self, findings }: Observation): Picture[] {
  if (!findings) return [];
  const root = branch({ key: keyOf(self), value: findings.value, children: findings.components });
  return [{ type: "tree", title: "Components", roots: [root] }];
}
