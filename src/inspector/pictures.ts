import type { Actor } from "../engine/actors/actor.ts";
import type { Picture, Pictured, TreeItem } from "../engine/define/picture.ts";
import { messageOf } from "../json/narrow.ts";

/** Rows of a table, or children of one item of a tree. */
const MOST_ITEMS = 200;

/** A controller's pictures of an actor, cut to a size that a page can show. */
export function picturesOf({ population, current }: Actor): Picture[] {
  try {
    return (current && population.controller.picture?.(current.seen))?.map(shorten) ?? [];
  } catch (error) {
    const roots: TreeItem[] = [{ label: messageOf(error), tone: "bad" }];
    return [{ type: "tree", title: "The controller could not draw its picture", roots }];
  }
}

export function objectsIn(pictures: Picture[]): Pictured[] {
  const objects = ({ object, children = [] }: TreeItem): Pictured[] => [
    ...(object ? [object] : []),
    ...children.flatMap(objects),
  ];
  return pictures.flatMap(itemsOf).flatMap(objects);
}

function itemsOf(picture: Picture): TreeItem[] {
  if (picture.type === "split") return picture.parts;
  return picture.type === "tree" ? picture.roots : picture.rows.flat();
}

function shorten(picture: Picture): Picture {
  if (picture.type === "split") return picture;
  if (picture.type === "tree") return { ...picture, roots: shortenTree(picture.roots) };
  const { rows } = picture;
  return { ...picture, rows: [...rows.slice(0, MOST_ITEMS), ...remainder(rows).map((item) => [item])] };
}

function shortenTree(items: TreeItem[]): TreeItem[] {
  const shown = items
    .slice(0, MOST_ITEMS)
    .map((item) => ({ ...item, children: item.children && shortenTree(item.children) }));
  return [...shown, ...remainder(items)];
}

function remainder({ length }: unknown[]): TreeItem[] {
  return length > MOST_ITEMS ? [{ label: `and ${length - MOST_ITEMS} more` }] : [];
}
