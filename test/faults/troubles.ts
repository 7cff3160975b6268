import { setTimeout as sleep } from "node:timers/promises";
import {
  startFaultProxy,
  type ControlPlane,
  type Fault,
  type FaultProxy,
  type Rehearsal,
  type Trouble,
} from "../../src/testing/index.ts";

/** Sets a proxy up, and gives what is to surround each step. */
export type Mischief = (proxy: FaultProxy) => Trouble["around"];

/** In each step, the first request of each method and path meets the next of these faults. */
export const once =
  (faults: Fault[], applies = (_request) => true): Mischief =>
  (proxy) => {
    const met = new Set<string>();
    let count = 0;
    proxy.intercept((request) => {
      const id = `${request.method} ${request.path} ${request.isWatch}`;
      if (met.has(id) || !applies(request)) return undefined;
      met.add(id);
      return faults[count++ % faults.length];
    });
    return (step) => {
      met.clear();
      return step();
    };
  };

/** Watches whose path has `part` deliver each step's events a second late. */
export const lagging =
  (part: string): Mischief =>
  (proxy) =>
  async (step) => {
    const resume = proxy.stallWatches(part);
    await step();
    await sleep(1000);
    resume();
  };

/** Each step's events are never delivered: the watches break, and their versions have expired. */
const missed: Mischief = (proxy) => {
  const expired = new Set<string>();
  const idOf = ({ path, query }) => [path, query.get("labelSelector"), query.get("fieldSelector")].join();
  proxy.intercept((request) =>
    request.isWatch && expired.delete(idOf(request)) ? { status: 410 } : undefined,
  );
  return async (step) => {
    proxy.stallWatches();
    await step();
    for (const watch of proxy.openWatches) expired.add(idOf(watch));
    proxy.cutWatches();
  };
};

/** The first write is neither forwarded nor answered. */
const silent: Mischief = (proxy) => {
  const lift = proxy.intercept(({ isWrite }) => {
    if (!isWrite) return undefined;
    lift();
    return new Promise(() => {});
  });
  return undefined;
};

export const isWrite = (request) => request.isWrite;

/** A command survives these too. */
export const PASSING = {
  "lost replies": once(["loseReply"], isWrite),
  "reset connections": once(["reset"]),
  "a silent connection": silent,
  "409": once([{ status: 409 }], isWrite),
  "429": once([{ status: 429, headers: { "retry-after": "1" } }]),
  "5xx": once([500, 502, 503, 504].map((status) => ({ status }))),
};

export const FOR_DAEMONS = {
  // After a 403, annotating a member and pruning a route wait for minutes on purpose.
  "403": once(
    [{ status: 403 }],
    ({ method, path, body }) =>
      !body.includes("kappnav.status.flyover") && !(method === "DELETE" && path.includes("virtualservices")),
  ),
  "missed events and 410": missed,
  "lagging watches": lagging(""),
};

/** What differs from the rehearsal when the story is played through a proxy of its own. */
export async function replayUnder(plane: ControlPlane, { replay }: Rehearsal, mischief: Mischief) {
  const proxy = await startFaultProxy(plane);
  try {
    return (await replay({ kubeconfig: proxy.kubeconfig, around: mischief(proxy) })).differences;
  } finally {
    await proxy.stop();
  }
}
