import { timestamp } from "../../engine/define/conditions.ts";
import { sameJson } from "../../json/compare.ts";
import { fingerprint } from "../../json/fingerprint.ts";
import { dig, fieldsAt, numberAt, stringAt, type Fields } from "../../json/narrow.ts";
import { ApiError } from "../../kube/api-error.ts";
import { isKubeObject, type KubeObject } from "../../kube/objects.ts";
import type { Clock } from "../../time/clock.ts";
import { admitted } from "./admission.ts";
import { BUILT_IN_KINDS, CRD, kindsOf, type Kind } from "./kinds.ts";
import { afterUpdate, applied, type Owner, type Writer } from "./ownership.ts";
import { notModelled } from "./refusal.ts";
import type { Storage, Stored } from "./storage.ts";

const NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
const NAMESPACES = BUILT_IN_KINDS.find(({ kind }) => kind === "Namespace");

/** The rules for changing objects: identity, preconditions, generation, the status subresource and finalizers. */
export class Writes {
  /** Uids. An owner that was never here is not gone: `simulate` is often given only part of a cluster. */
  readonly #removed = new Set<string>();

  constructor(
    private readonly storage: Storage,
    private readonly clock: Clock,
    private readonly garbageCollector: boolean,
  ) {}

  create(kind: Kind, namespace: string | undefined, body: Fields, writer: Writer): KubeObject {
    const prefix = stringAt(body, "metadata", "generateName");
    const name = stringAt(body, "metadata", "name") ?? (prefix ? prefix + this.#nextUid().slice(0, 5) : "");
    if (!NAME.test(name)) throw new ApiError(422, `${kind.kind} "${name}" is invalid: metadata.name`);
    if (namespace !== undefined && NAMESPACES && !this.storage.get(NAMESPACES, undefined, namespace))
      throw new ApiError(404, `namespaces "${namespace}" not found`);
    if (this.storage.get(kind, namespace, name))
      throw new ApiError(409, `${kind.plural} "${name}" already exists`);
    const fresh = { uid: undefined, generation: undefined, creationTimestamp: undefined };
    const metadata = {
      ...fieldsAt(body, "metadata"),
      ...fresh,
      deletionTimestamp: undefined,
      name,
      namespace,
    };
    const status = kind.subresources.includes("status") ? undefined : body.status;
    const object = this.load(kind, { ...body, metadata, status }, writer);
    this.#collect(kind, object);
    return object;
  }

  /** Stores an object as it is given, with its status, and adds only the metadata that it lacks. */
  load(kind: Kind, given: Fields, writer: Writer): KubeObject {
    const metadata = {
      ...fieldsAt(given, "metadata"),
      uid: stringAt(given, "metadata", "uid") ?? this.#nextUid(),
      generation: numberAt(given, "metadata", "generation") ?? (kind.counted ? 1 : undefined),
      creationTimestamp: stringAt(given, "metadata", "creationTimestamp") ?? writer.time,
    };
    const object = checked(kind, { ...given, metadata });
    return this.storage.put({ kind, object, owners: afterUpdate(kind, [], writer, {}, object) });
  }

  apply(kind: Kind, stored: Stored, body: Fields, writer: Writer, force: boolean): KubeObject {
    const { apiVersion, metadata, status } = body;
    const { uid, resourceVersion } = fieldsAt(metadata) ?? {};
    const own = writer.subresource
      ? { apiVersion, metadata: { uid, resourceVersion }, status }
      : { ...body, status: kind.subresources.includes("status") ? undefined : status };
    const { object, owners } = applied(kind, stored, writer, own, force);
    return this.update(kind, stored, object, writer, owners);
  }

  update(kind: Kind, stored: Stored, proposed: Fields, writer: Writer, owners?: Owner[]): KubeObject {
    const old = { ...stored.object, apiVersion: kind.apiVersion };
    const version = stringAt(proposed, "metadata", "resourceVersion");
    if (version && version !== old.metadata.resourceVersion) throw conflict(stored, "it has been modified");
    const object = checked(
      kind,
      writer.subresource ? { ...old, status: proposed.status } : withNewContent(kind, old, proposed),
    );
    const { deletionTimestamp, finalizers = [], generation } = object.metadata;
    if (deletionTimestamp && finalizers.some((name) => !old.metadata.finalizers?.includes(name)))
      throw new ApiError(422, "no new finalizers can be added if the object is being deleted");
    if (deletionTimestamp && finalizers.length === 0) {
      this.#remove(stored);
      return object;
    }
    if (sameJson(object, old)) {
      stored.owners = owners ?? stored.owners;
      return old;
    }
    if (generation && !sameJson(countedPart(kind, object), countedPart(kind, old)))
      object.metadata.generation = generation + 1;
    owners ??= afterUpdate(kind, stored.owners, writer, old, object);
    const updated = this.storage.put({ kind, object, owners });
    this.#collect(kind, updated);
    return updated;
  }

  /** Gives the object if finalizers hold it. */
  delete(stored: Stored, options: unknown): KubeObject | undefined {
    const { kind, object } = stored;
    const policy = stringAt(options, "propagationPolicy") ?? "Background";
    if (policy !== "Background") throw notModelled(`${policy} deletion`);
    if (!kind.custom && ["Namespace", CRD.kind].includes(kind.kind))
      throw notModelled(`deleting a ${kind.kind}`);
    for (const [field, expected] of Object.entries(fieldsAt(options, "preconditions") ?? {})) {
      if (expected !== dig(object.metadata, field)) throw conflict(stored, `its ${field} differs`);
    }
    const { finalizers = [], deletionTimestamp, generation } = object.metadata;
    if (finalizers.length === 0) {
      this.#remove(stored);
      return undefined;
    }
    if (deletionTimestamp) return object;
    const metadata = {
      ...object.metadata,
      deletionTimestamp: timestamp(this.clock.now()),
      deletionGracePeriodSeconds: 0,
      generation: generation && generation + 1,
    };
    return this.storage.put({ ...stored, object: { ...object, metadata } });
  }

  #remove(stored: Stored): void {
    this.storage.remove(stored);
    if (!this.garbageCollector) return;
    this.#removed.add(stored.object.metadata.uid);
    for (const { kind, object } of this.storage.list()) this.#collect(kind, object);
  }

  /** An object goes with its last owner. While one is left, only the references to the others go. */
  #collect(kind: Kind, { metadata: { namespace, name } }: KubeObject): void {
    const stored = this.storage.get(kind, namespace, name);
    const all = stored?.object.metadata.ownerReferences ?? [];
    const ownerReferences = all.filter(({ uid }) => !this.#removed.has(uid));
    if (!stored || ownerReferences.length === all.length) return;
    if (ownerReferences.length === 0) return void this.delete(stored, {});
    const { object } = stored;
    this.storage.put({ ...stored, object: { ...object, metadata: { ...object.metadata, ownerReferences } } });
  }

  #nextUid(): string {
    return fingerprint(this.storage.version).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
  }
}

function checked(kind: Kind, fields: Fields): KubeObject {
  const given = Object.entries(fieldsAt(fields, "metadata") ?? {});
  const isEmpty = (value: unknown): boolean => value === null || sameJson(value, []) || sameJson(value, {});
  const metadata = Object.fromEntries(given.filter(([, value]) => !isEmpty(value)));
  const object = admitted(kind, { ...fields, apiVersion: kind.apiVersion, kind: kind.kind, metadata });
  if (!isKubeObject(object)) throw new ApiError(422, `a ${kind.kind} needs metadata.name`);
  if (kind.kind === CRD.kind) kindsOf(object);
  return object;
}

/** A write to the main path changes neither what the server keeps in metadata, nor a status that has its own path. */
function withNewContent(kind: Kind, old: KubeObject, proposed: Fields): Fields {
  const { uid = old.metadata.uid, ...given } = fieldsAt(proposed, "metadata") ?? {};
  if (uid !== old.metadata.uid) throw new ApiError(422, "metadata.uid: field is immutable");
  const { labels, annotations, finalizers, ownerReferences } = given;
  const metadata = { ...old.metadata, labels, annotations, finalizers, ownerReferences };
  return {
    ...proposed,
    metadata,
    status: kind.subresources.includes("status") ? old.status : proposed.status,
  };
}

function countedPart({ kind, custom, subresources }: Kind, object: KubeObject): unknown {
  const annotations = !custom && kind === "Deployment" ? object.metadata.annotations : undefined;
  return {
    ...object,
    metadata: annotations,
    status: subresources.includes("status") ? undefined : object.status,
  };
}

function conflict({ kind, object }: Stored, cause: string): ApiError {
  return new ApiError(
    409,
    `Operation cannot be fulfilled on ${kind.plural} "${object.metadata.name}": ${cause}`,
  );
}
