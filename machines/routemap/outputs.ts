import { apply, describe, remove, sameJson, Unknown } from "watchkeeper";
import type { Cluster, Effect, Manifest, Notice, Outcome, Ref } from "watchkeeper";
import { z } from "zod";
import type { Config } from "./config.ts";
import { isPrivileged, manifestOf, mayCreate, OutputFault } from "./manifest.ts";
import { outputs, receiptOf, recordId, recordSchema, recordsIn, selectExisting } from "./records.ts";
import type { Existing, OutputRecord } from "./records.ts";
import type { Rendered, Rendering } from "./rendering.ts";
import { CONFIG_MAP, routemaps, WATCH_LABEL, type Routemap } from "./spec.ts";

/** Iter8's own, so that fields which it applied are dropped when a template no longer has them. */
const MANAGER = "iter8-controller";
/**
 * A labelled output may be a version's resource too, so that applying it changes what its template gives.
 * After a streak of changes it rests before each further one.
 */
const LONGEST_STREAK = 10;
const REST_MS = 2000;
/** A forbidden deletion is tried again at each resync or, with none, this often: the 403 may have been a passing one. */
const FORBIDDEN_RETRY_MS = 600_000;

const noteSchema = z.object({ record: recordSchema, print: z.string().optional() });

export interface Plan {
  /** The applies that are due or, once there is neither one nor a fault, the deletions. */
  writes: Effect[];
  /** Some write has not failed yet. */
  untried: boolean;
  faults: { state: OutputFault["state"]; message: string }[];
  /** Every output shows the current weights. */
  routed: boolean;
  records: OutputRecord[];
  notices: Notice[];
}

/** Works out what to write so that the outputs match the templates. */
export function planOutputs(
  routemap: Routemap,
  rendering: Rendering,
  known: { cluster: Cluster; config: Config; remembered: OutputRecord[] },
): Plan {
  const planner = new Planner(routemap, known.cluster, known.config, known.remembered);
  for (const outcome of known.cluster.outcomes) planner.learn(outcome);
  for (const rendered of rendering) {
    try {
      if (rendered instanceof OutputFault) planner.fault(rendered);
      else planner.want(rendered);
    } catch (error) {
      if (!(error instanceof OutputFault)) throw error;
      planner.fault(error);
    }
  }
  return planner.finish();
}

class Planner {
  readonly #plan: Plan = { writes: [], untried: false, faults: [], routed: true, records: [], notices: [] };
  readonly #records: Map<string, OutputRecord>;
  readonly #annotated: Set<string | undefined>;
  /** The template that names each output now. */
  readonly #claimed = new Map<string, string>();
  readonly #blank = new Set<string>();

  constructor(
    private readonly routemap: Routemap,
    private readonly cluster: Cluster,
    private readonly config: Config,
    remembered: OutputRecord[],
  ) {
    const annotated = recordsIn(routemap.reported.outputs);
    this.#annotated = new Set(annotated.map(({ receipt }) => receipt));
    this.#records = new Map([...annotated, ...remembered].map((record) => [recordId(record), record]));
  }

  /** Takes in what the server answered. */
  learn(outcome: Outcome): void {
    const { record, print } = noteSchema.safeParse(outcome.effect.note).data ?? {};
    if (!record) return;
    if (!print && outcome.status === 403)
      this.#records.set(recordId(record), { ...record, undeletable: true, at: this.cluster.now });
    if (!print || outcome.result !== "done" || !outcome.object) return;
    const existing = selectExisting(outcome.object);
    const { at = 0, streak = 0 } = this.#records.get(recordId(record)) ?? {};
    const restless = existing.labelled && outcome.changed && this.cluster.now < at + 2 * REST_MS;
    this.#records.set(recordId(record), {
      ...record,
      receipt: receiptOf(print, existing),
      at: this.cluster.now,
      streak: restless ? streak + 1 : undefined,
    });
    if (!outcome.changed || !outcome.effect.target) return;
    this.#plan.notices.push({
      about: { uid: existing.uid, ...outcome.effect.target },
      type: "Normal",
      reason: "Applied template",
      message: `Applied template ${record.template} of the routemap ${this.routemap.self.name}.`,
    });
  }

  fault({ state, message }: OutputFault): void {
    this.#plan.faults.push({ state, message });
    this.#plan.routed = false;
  }

  want({ template, gvrShort, documents, print }: Rendered): void {
    if (documents.length === 0) return void this.#blank.add(template);
    if (documents.length > 1)
      this.#warn(
        "ExtraDocuments",
        `Template ${template} gives several documents. Only the first is applied.`,
      );
    const type = this.config.types.get(gvrShort);
    if (!type)
      throw new OutputFault(
        "templateError",
        `template ${template} has the gvrShort "${gvrShort}", which is not in resourceTypes`,
      );
    const { group, version, plural: resource } = type.kind;
    const served = this.cluster.served(type.kind);
    if (!served)
      throw new OutputFault(
        "applyFailed",
        `template ${template} needs ${resource}.${group}/${version}; install its CRD`,
      );

    const manifest = manifestOf(template, documents[0], served, this.routemap.self.namespace);
    const privileged = (): Error =>
      new OutputFault(
        "outputRefused",
        `template ${template} may not write this ${served.kind} unless resourceTypes.${gvrShort}.allowPrivilegedOutput is true`,
      );
    if (!type.allowPrivilegedOutput && isPrivileged(manifest, served)) throw privileged();
    const existing = this.cluster.get({ ...outputs, kind: type.kind }, manifest.metadata);
    if (!type.allowPrivilegedOutput && existing?.isRoutemap) throw privileged();

    const record = { group, resource, name: manifest.metadata.name, template };
    const claimed = this.#claim(record, manifest, existing);
    this.#applyIfDue(claimed, claimed === manifest ? `${print}-unowned` : print, record, existing);
  }

  finish(): Plan {
    for (const [id, record] of this.#plan.routed ? this.#records : []) {
      if (this.#claimed.has(id) || this.#blank.has(record.template)) continue;
      // The routemap may no longer use this type, so not being able to read it must not hold back the routes.
      const unknown = this.cluster.attempt(() => this.#prune(record));
      if (unknown instanceof Unknown)
        this.#warn("StaleOutput", `No template gives ${record.resource}/${record.name}. ${unknown.message}`);
    }
    return { ...this.#plan, records: [...this.#records.values()] };
  }

  /** Gives the manifest its owner, if the routemap creates the object, or refuses an object that is another's. */
  #claim(record: OutputRecord, manifest: Manifest, existing: Existing | undefined): Manifest {
    const { namespace, name, uid } = this.routemap.self;
    const conflict = (why: string): Error =>
      new OutputFault(
        "outputConflict",
        `template ${record.template} names the ${manifest.kind} ${record.name}, ${why}`,
      );
    const twin = this.#claimed.get(recordId(record));
    if (twin !== undefined) throw conflict(`as does template ${twin}; give one of them another name`);
    this.#claimed.set(recordId(record), record.template);

    if (!existing || existing.owners.includes(name))
      return {
        ...manifest,
        metadata: { ...manifest.metadata, ownerReferences: [{ name, uid, ...CONFIG_MAP }] },
      };
    const rival = existing.owners.find((owner) => this.cluster.get(routemaps, { namespace, name: owner }));
    if (rival) throw conflict(`which the routemap ${rival} owns; give it another name`);
    if (!existing.labelled)
      throw conflict(`which someone else made; to allow that, label it ${WATCH_LABEL}=true`);
    return manifest;
  }

  #applyIfDue(manifest: Manifest, print: string, record: OutputRecord, existing: Existing | undefined): void {
    const { cluster } = this;
    const receipt = existing && receiptOf(print, existing);
    const { at = cluster.now, receipt: last, streak } = this.#records.get(recordId(record)) ?? {};
    const current = receipt !== undefined && (receipt === last || this.#annotated.has(receipt));
    this.#records.set(recordId(record), { receipt: current ? receipt : last, at, streak, ...record });
    if (current && !this.#resyncIsDue(at)) return;
    this.#plan.routed &&= current;
    if (!current && streak && streak >= LONGEST_STREAK && !cluster.passed(at + REST_MS))
      throw new OutputFault(
        "outputConflict",
        `template ${record.template} keeps changing the ${manifest.kind} ${record.name}, so it is slowed down; it must not depend on its own output`,
      );

    // The time tells one resync from the next, which would otherwise look like a fight over the object.
    const note = { record, print, resync: current ? at : undefined };
    const failure = this.#write({ note, ...apply(manifest, { manager: MANAGER }) });
    if (!failure) return;
    const message = `template ${record.template} cannot be applied: ${failure.message}`;
    this.#plan.faults.push({ state: "applyFailed", message });
    const about = { ...failure.target, uid: existing?.uid };
    this.#plan.notices.push({ about, type: "Warning", reason: "Failed to apply template", message });
  }

  #resyncIsDue(since: number): boolean {
    return this.config.resyncMs > 0 && this.cluster.passed(since + this.config.resyncMs);
  }

  #prune(record: OutputRecord): void {
    const { namespace, name: owner } = this.routemap.self;
    const { kind } =
      [...this.config.types.values()]
        .filter(mayCreate)
        .find(({ kind }) => kind.group === record.group && kind.plural === record.resource) ?? {};
    const served = kind && this.cluster.served(kind);
    const existing = kind && this.cluster.get({ ...outputs, kind }, { namespace, name: record.name });
    if (!served || !existing?.owners.includes(owner) || existing.deleting)
      return void this.#records.delete(recordId(record));

    const target = { apiVersion: served.apiVersion, kind: served.kind, namespace, name: record.name };
    if (record.undeletable) {
      this.#warn(
        "StaleOutput",
        `No template gives ${describe(target)}, and we may not delete it. Please do.`,
      );
      if (!this.cluster.passed((record.at ?? 0) + (this.config.resyncMs || FORBIDDEN_RETRY_MS))) return;
    }
    const failure = this.#write({ ...remove(target), note: { record } });
    if (failure)
      this.#plan.faults.push({
        state: "applyFailed",
        message: `${describe(target)} cannot be deleted: ${failure.message}`,
      });
  }

  /** Adds a write, and tells how it last failed. */
  #write(effect: Effect): { target: Ref; message: string } | undefined {
    const { target } = effect;
    const failure = this.cluster.failures.find(
      (other) => other.name !== "status" && sameJson(other.target, target),
    );
    this.#plan.writes.push(effect);
    this.#plan.untried ||= !failure;
    return target && failure && { target, message: failure.message };
  }

  #warn(reason: string, message: string): void {
    this.#plan.notices.push({ about: this.routemap.self, type: "Warning", reason, message });
  }
}
