import fc from "fast-check";
import { expect, test } from "vitest";
import workflow from "../../../machines/application/index.ts";
import { EmbeddedCluster } from "../../../src/testing/index.ts";
import { CRD, objectsIn, reportOf, VALUE } from "./fixtures.ts";

const { application, of } = objectsIn("default");
const PODS = {
  Normal: { phase: "Succeeded" },
  Warning: { phase: "Pending" },
  Problem: { phase: "Failed" },
  Unknown: { phase: "Unknown" },
};

const tag = fc.constantFrom("x", "X", "y", "z");
const labels = fc.dictionary(fc.constantFrom("a", "b"), tag, { minKeys: 1, noNullPrototype: true });
const requirement = fc.record({
  key: fc.constantFrom("a", "b"),
  operator: fc.constantFrom("In", "In", "NotIn", "Exists", "DoesNotExist"),
  values: fc.array(tag, { minLength: 1, maxLength: 2 }),
});
const applicationModel = fc.record({
  labels,
  requirements: fc.array(requirement, { minLength: 1, maxLength: 2 }),
  kinds: fc.subarray(["Pod", "Application"], { minLength: 1 }),
  addOwnerRef: fc.boolean(),
});
const podModel = fc.record({ labels, value: fc.constantFrom("Normal", "Normal", ...Object.keys(PODS)) });
const edit = (prefix, model) =>
  fc.record({
    name: fc.nat(4).map((i) => `${prefix}${i}`),
    to: fc.option(model, { nil: undefined }),
    pauseMs: fc.constantFrom(0, 0, 8, 1500),
  });
const rounds = fc.array(
  fc.array(fc.oneof(edit("app", applicationModel), edit("pod", podModel)), { minLength: 4, maxLength: 12 }),
  { minLength: 3, maxLength: 3 },
);

/** What each Application should say and own, computed from nothing, with no index and no shared code. */
function expectedOf(world: Map<string, object>) {
  const meets = ({ requirements }, { labels }, fold) =>
    requirements.every(({ key, operator, values }) => {
      const listed = key in labels && values.map(fold).includes(fold(labels[key]));
      return {
        In: listed,
        NotIn: key in labels && !listed,
        Exists: key in labels,
        DoesNotExist: !(key in labels),
      }[operator];
    });
  const isApp = (name) => name.startsWith("app");
  const membersOf = (app) =>
    [...world.keys()]
      .filter((name) => name !== app && world.get(app).kinds.includes(isApp(name) ? "Application" : "Pod"))
      .filter((name) => meets(world.get(app), world.get(name), (text) => text.toLowerCase()));
  const reach = (app, seen = new Set([app])) => {
    for (const name of membersOf(app).filter(isApp)) if (!seen.has(name)) reach(name, seen.add(name));
    return [...seen];
  };
  const valueOf = (name) => {
    if (!isApp(name)) return world.get(name).value;
    const values = reach(name)
      .map(membersOf)
      .flatMap((members) =>
        members.length > 0 ? members.filter((one) => !isApp(one)).map(valueOf) : "Unknown",
      );
    return ["Problem", "Warning", "Unknown", "Normal"].find((value) => values.includes(value)) ?? "Unknown";
  };
  const owns = (app, name) =>
    world.get(app).addOwnerRef &&
    membersOf(app).includes(name) &&
    meets(world.get(app), world.get(name), String) &&
    !(isApp(name) && reach(name).includes(app));
  const apps = [...world.keys()].filter(isApp).sort();
  return [...world.keys()].map((name) => {
    const members = isApp(name) ? membersOf(name) : [];
    const isMember = apps.some((app) => membersOf(app).includes(name));
    const count = `${members.filter((one) => valueOf(one) === "Normal").length}/${members.length}`;
    return {
      name,
      owners: apps.filter((app) => owns(app, name)),
      report: isApp(name)
        ? {
            value: valueOf(name),
            count,
            members: members.sort((a, b) => isApp(a) - isApp(b) || a.localeCompare(b)),
          }
        : undefined,
      note: isMember && !isApp(name) ? valueOf(name) : undefined,
    };
  });
}

function manifestOf(
  name,
  { labels = {}, value = "Normal", kinds = [], requirements = [], addOwnerRef = false } = {},
) {
  if (name.startsWith("pod")) return of("v1", "Pod", { status: PODS[value] })(name, labels);
  const listed = kinds.map((kind) => (kind === "Pod" ? "/Pod" : "app.k8s.io/Application"));
  return application(name, listed, { labels, addOwnerRef, selector: { matchExpressions: requirements } });
}

async function carryOut({ api }: EmbeddedCluster, world, { name, to }) {
  const manifest = manifestOf(name, to);
  if (!to) await api.delete(manifest);
  else if (!world.has(name)) await api.create(manifest);
  else {
    await api.patch(manifest, {
      metadata: { labels: { a: null, b: null, ...to.labels } },
      spec: manifest.spec,
    });
    if (manifest.status) await api.patchStatus(manifest, manifest.status);
  }
  if (to) world.set(name, to);
  else world.delete(name);
}

test("after any edits to any graph, reports, owners and annotations equal a computation from scratch", async () => {
  await fc.assert(
    fc.asyncProperty(rounds, fc.nat(), async (rounds, seed) => {
      const cluster = new EmbeddedCluster({ seed });
      const world = new Map();
      await cluster.api.install(CRD);
      cluster.start([workflow], {
        role: "leader",
        sections: { applications: { ownerRefs: true, annotateMembers: true } },
      });
      for (const edits of rounds) {
        for (const edit of edits) {
          await carryOut(cluster, world, edit);
          await cluster.advance(edit.pauseMs);
        }
        await cluster.settle(5000);
        const uids = (await cluster.api.list({ group: "app.k8s.io", kind: "Application" })).map(
          ({ metadata }) => metadata.uid,
        );
        for (const { name, owners, report, note } of expectedOf(world)) {
          const { metadata } = await cluster.api.get(manifestOf(name));
          // No collector runs here, so references to deleted Applications remain.
          const living = (metadata.ownerReferences ?? []).filter(({ uid }) => uids.includes(uid));
          expect(living.map((owner) => owner.name).sort(), name).toEqual(owners);
          if (report) expect(await reportOf(cluster.api, manifestOf(name)), name).toMatchObject(report);
          if (note) expect(metadata.annotations?.[VALUE], name).toBe(note);
        }
      }
      await cluster.stop();
    }),
    { seed: 4, numRuns: 25 },
  );
});
