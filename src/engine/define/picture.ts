import type { ObjectKey } from "../../kube/objects.ts";

/** An object, by its key or by its uid. */
export type Pictured = ObjectKey | { uid: string };

/** Anything shown in a picture. With `object`, it links to that object's actor. */
export interface Item {
  label: string;
  note?: string;
  tone?: "good" | "waiting" | "bad";
  object?: Pictured;
}

export interface TreeItem extends Item {
  children?: TreeItem[];
}

/** A controller's own view of an actor, drawn by the inspector. */
export type Picture = { title: string } & (
  | { type: "split"; parts: (Item & { value: number })[] }
  | { type: "tree"; roots: TreeItem[] }
  | { type: "table"; columns: string[]; rows: Item[][] }
);
