import type { Actor } from "../engine/actors/actor.ts";
import type { Pictured } from "../engine/define/picture.ts";
import type { Dependency } from "../engine/reads/tracking.ts";
import { byteOrder } from "../json/canonical.ts";
import { describe, keyText, type ObjectKey } from "../kube/objects.ts";
import type { ActorRecord } from "../store/records.ts";
import { isStuck, summaryOf } from "./actors.ts";
import type { ActorId, ActorSummary, Blocker, Link, Some } from "./answers.ts";
import { runningActor, type Subject } from "./subject.ts";

const MOST_LISTED = 100;

type Index = Map<string, ActorRecord[]>;

/** Who depends on whom, across machines, at one moment. */
export class Graph {
  readonly #living: ActorRecord[];
  #byName: Index | undefined;
  #byUid: Index | undefined;

  constructor(private readonly subject: Subject) {
    this.#living = subject.living();
  }

  record(id: ActorId): ActorRecord | undefined {
    return this.#living.find((record) => sameActor(record, id));
  }

  /** Another actor that manages an object. Of several, one that is stuck. */
  actorOf(object: Pictured, asker: ActorId): ActorRecord | undefined {
    const actors = this.#actorsOf(object).filter((record) => !sameActor(record, asker));
    return actors.find(isStuck) ?? actors[0];
  }

  /** Follows blockers until one has no actor, is not stuck itself, or closes a cycle. */
  blockers(start: ActorRecord): Blocker[] {
    const links: Blocker[] = [];
    const visited = new Set<ActorRecord>();
    let waiter: ActorRecord | undefined = start;
    while (waiter?.blocker && !visited.has(waiter) && links.length < MOST_LISTED) {
      const object: ObjectKey = waiter.blocker;
      visited.add(waiter);
      const next = this.actorOf(object, waiter);
      const stuck = next !== undefined && isStuck(next);
      const cycle = stuck && visited.has(next);
      links.push({ ...this.#link(waiter, { label: describe(object), object }), stuck, cycle });
      waiter = stuck ? next : undefined;
    }
    return links;
  }

  /** Single objects come first, then lists and facts about the cluster. */
  reads({ edges, desk, object: own, journal }: Actor): Some<Link> {
    const asked = Array.from(desk.sent.values(), ({ owner: { object } }) => ({
      label: describe(object),
      object,
    }));
    const all: Dependency[] = [...asked, ...edges.cells.map(({ topic, key }) => topic.describe(key))];
    const others = all.filter(({ object }) => !object || !sameObject(object, own));
    const distinct = [
      ...new Map(others.map((read) => [read.object ? keyText(read.object) : read.label, read])).values(),
    ];
    const rest = distinct.filter(({ object }) => !object).sort((a, b) => byteOrder(a.label, b.label));
    return some([...distinct.filter(({ object }) => object), ...rest], (read) =>
      this.#link(journal.record, read),
    );
  }

  /** Those that read its object or ask it for something, the stuck ones first. */
  readers(actor: Actor): Some<ActorSummary> {
    const readers = actor.population.services.cache.readersOf(actor.object);
    for (const requester of actor.desk.received?.keys() ?? []) readers.add(requester);
    const records = [...(this.subject.engine?.actors() ?? [])]
      .filter((other) => other !== actor && readers.has(other))
      .map(({ journal }) => journal.record);
    return some([...records.filter(isStuck), ...records.filter((record) => !isStuck(record))], summaryOf);
  }

  #actorsOf(wanted: Pictured): ActorRecord[] {
    if ("name" in wanted) {
      this.#byName ??= indexBy(this.#living, ({ object }) => object.name);
      return this.#byName.get(wanted.name)?.filter(({ object }) => sameObject(object, wanted)) ?? [];
    }
    this.#byUid ??= indexBy(this.#living, ({ uid }) => uid);
    return this.#byUid.get(wanted.uid) ?? [];
  }

  #link(reader: ActorId, { label, object }: Dependency): Link {
    if (!object) return { label };
    const running = runningActor(this.subject, reader);
    const sighting = running?.population.services.cache.sighting(running.edges, object);
    const record = this.actorOf(object, reader);
    return { label, object, missing: sighting === "absent" || undefined, actor: record && summaryOf(record) };
  }
}

/** Leaves out the empty key: many actors have no uid. */
function indexBy(records: ActorRecord[], keyOf: (record: ActorRecord) => string): Index {
  const index: Index = new Map();
  for (const record of records) {
    const key = keyOf(record);
    if (key && !index.get(key)?.push(record)) index.set(key, [record]);
  }
  return index;
}

function some<A, B>(all: A[], show: (item: A) => B): Some<B> {
  return { items: all.slice(0, MOST_LISTED).map(show), total: all.length };
}

function sameActor(a: ActorId, b: ActorId): boolean {
  return a.key === b.key && a.machine === b.machine;
}

function sameObject(a: ObjectKey, b: ObjectKey): boolean {
  return (
    (a.namespace ?? "") === (b.namespace ?? "") &&
    a.name === b.name &&
    a.kind === b.kind &&
    a.group === b.group
  );
}
