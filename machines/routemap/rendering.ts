import { byteOrder, sameJson } from "watchkeeper";
import { MOST_STEPS } from "watchkeeper/go-template";
import { OutputFault, renderDocuments } from "./manifest.ts";
import { shortHash } from "./records.ts";
import type { Routemap, Spec } from "./spec.ts";
import { templateData, type Share } from "./template-data.ts";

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

/** A routemap is observed several times for each change to what its templates can see. */
const latest = new WeakMap<Spec, { inputs: unknown; rendering: Rendering }>();

/** A routemap's templates, in order of name. */
export function renderAll(routemap: Routemap, spec: Spec, split: Share[]): Rendering {
  const inputs = [routemap.self.uid, routemap.labels, routemap.annotations, split];
  const last = latest.get(spec);
  if (last && sameJson(last.inputs, inputs)) return last.rendering;

  const data = templateData(routemap, spec, split);
  const templates = Object.entries(spec.routingTemplates).sort(([a], [b]) => byteOrder(a, b));
  const steps = Math.floor(STEPS_PER_ROUTEMAP / templates.length);
  const rendering = templates.map(([template, { gvrShort, template: text }]) => {
    try {
      const documents = renderDocuments(template, text, data, steps);
      return { template, gvrShort, documents, print: shortHash([routemap.self.uid, documents[0]]) };
    } catch (error) {
      if (error instanceof OutputFault) return error;
      throw error;
    }
  });
  latest.set(spec, { inputs, rendering });
  return rendering;
}
