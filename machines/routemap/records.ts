// What a routemap has applied. It is kept in memory and in an annotation, so that neither a lost state file nor a
// new leader costs a write or forgets an output.
import { fingerprint, source, type KubeObject } from "watchkeeper";
import { z } from "zod";
import { marksRoutemap } from "./manifest.ts";
import { WATCH_LABEL } from "./spec.ts";

export const recordSchema = z.object({
  group: z.string(),
  resource: z.string(),
  name: z.string(),
  template: z.string(),
  /** Of a manifest, and of the object just after it was applied. That stays true however old the record is. */
  receipt: z.string().optional(),
  /** When it was last applied or, failing that, first seen. Not in the annotation. */
  at: z.number().optional(),
  /** How many applies in a row have changed it in quick succession. Not in the annotation. */
  streak: z.number().optional(),
  /** It is stale, and we have no right to delete it. Not in the annotation. */
  undeletable: z.boolean().optional(),
});
export type OutputRecord = z.infer<typeof recordSchema>;

const recordsSchema = z.array(recordSchema);

export function recordId({ group, resource, name }: OutputRecord): string {
  return `${group}/${resource}/${name}`;
}

export function recordsIn(annotation = "[]"): OutputRecord[] {
  try {
    return recordsSchema.parse(JSON.parse(annotation));
  } catch {
    return [];
  }
}

export function annotationOf(records: OutputRecord[]): string | undefined {
  const lasting = records.map(({ group, resource, name, template, receipt }) => ({
    group,
    resource,
    name,
    template,
    receipt,
  }));
  return records.length > 0 ? JSON.stringify(lasting) : undefined;
}

/** What is kept of an object that a template may name. */
export interface Existing {
  uid: string;
  deleting: boolean;
  /** The names of the ConfigMaps that own it. */
  owners: string[];
  labelled: boolean;
  isRoutemap: boolean;
  /** Changes with every edit, and where the kind has a generation, not with its status. */
  edition: string;
}

export const outputs = source({ metadataOnly: true, select: selectExisting });

export function selectExisting(object: KubeObject): Existing {
  const { uid, generation, resourceVersion, labels, annotations, ownerReferences = [] } = object.metadata;
  return {
    uid,
    deleting: object.metadata.deletionTimestamp !== undefined,
    owners: ownerReferences.filter(({ kind }) => kind.toLowerCase() === "configmap").map(({ name }) => name),
    labelled: labels?.[WATCH_LABEL] === "true",
    isRoutemap: marksRoutemap(object),
    edition: generation
      ? `${generation} ${shortHash([labels, annotations, ownerReferences])}`
      : resourceVersion,
  };
}

export function shortHash(value: unknown): string {
  return fingerprint(value).slice(0, 16);
}

export function receiptOf(print: string, { uid, edition }: Existing): string {
  return `${print} ${uid} ${edition}`;
}
