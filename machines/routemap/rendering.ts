import { byteOrder } from "watchkeeper";
import { MOST_STEPS } from "watchkeeper/go-template";
import { OutputFault, renderDocuments } from "./manifest.ts";
import { shortHash } from "./records.ts";
import type { Spec } from "./spec.ts";
import { templateData, type Share, type VisiblePart } from "./template-data.ts";

/** Shared among a routemap's templates, so that having many buys no more time. */
const STEPS_PER_ROUTEMAP = 2 * MOST_STEPS;

/** What one template gives. */
export interface Rendered {
  template: string;
  gvrShort: string;
  documents: unknown[];
  /** Of the first document, for this routemap. */
  print: string;
}

export type Rendering = (Rendered | OutputFault)[];

/** A routemap's templates, in order of name. */
export function renderAll(routemap: VisiblePart, spec: Spec, split: Share[]): Rendering {
  const data = templateData(routemap, spec, split);
  const templates = Object.entries(spec.routingTemplates).sort(([a], [b]) => byteOrder(a, b));
  const steps = Math.floor(STEPS_PER_ROUTEMAP / templates.length);
  return templates.map(([template, { gvrShort, template: text }]) => {
    try {
      const documents = renderDocuments(template, text, data, steps);
      return { template, gvrShort, documents, print: shortHash([routemap.self.uid, documents[0]]) };
    } catch (error) {
      if (error instanceof OutputFault) return error;
      throw error;
    }
  });
}
