import { expect, test, vi } from "vitest";
import { Lanes } from "../../src/engine/writes/lanes.ts";
import { Scheduler } from "../../src/engine/writes/scheduler.ts";
import { VirtualClock } from "../../src/testing/embedded/virtual-clock.ts";

test("a fresh item overtakes a backlog, which still drains under a steady stream of them", () => {
  const lanes = new Lanes<string>();
  for (const item of ["old1", "old2"]) lanes.add(item, false);
  const taken = Array.from({ length: 8 }, (_, i) => (lanes.add(`new${i}`, true), lanes.take()));
  expect(taken).toEqual(["new0", "new1", "new2", "old1", "new3", "new4", "new5", "old2"]);
});

test("a flood of fresh items becomes a backlog, so the next one is still served soon", () => {
  const lanes = new Lanes<number>();
  for (let i = 0; i < 5000; i++) lanes.add(i, true);
  expect(Array.from({ length: 50 }, () => lanes.take())).toContain(4999);
  expect(lanes.size).toBe(4950);
});

test("a lone fresh job does not wait for the slot that a backlog's slow write holds", async () => {
  const clock = new VirtualClock();
  const [scheduler, started] = [new Scheduler(clock), []];
  const job = (name) => ({ start: () => (started.push(name), [new Promise<void>(() => {})]) });
  scheduler.queue(job("effect"), "effect");
  for (const name of ["old1", "old2"]) scheduler.queue(job(name), "status");
  await clock.advance(10);
  scheduler.queue(job("new"), "status", true);
  await clock.advance(10);
  expect(started).toEqual(["effect", "old1", "new"]);
});

test("large writes go a few at a time, and a lone fresh one still goes at once", async () => {
  const clock = new VirtualClock();
  const [scheduler, started] = [new Scheduler(clock), []];
  const job = (name) => ({ weight: 5, start: () => (started.push(name), [new Promise<void>(() => {})]) });
  for (let i = 0; i < 20; i++) scheduler.queue(job(i), "effect");
  await clock.advance(10);
  scheduler.queue(job("new"), "effect", true);
  await clock.advance(10);
  expect(started).toEqual([0, 1, 2, 3, "new"]);
});

test("under steady effects, a backlog of statuses goes on slowly, and fresh ones do not wait for it", async () => {
  const clock = new VirtualClock();
  const scheduler = new Scheduler(clock);
  let statuses = 0;
  const reply = () => [new Promise<void>((resolve) => clock.after(5, resolve))];
  const effect = { start: () => (clock.after(1, () => scheduler.queue(effect, "effect")), reply()) };
  scheduler.queue(effect, "effect");
  for (let i = 0; i < 100; i++) scheduler.queue({ start: () => (statuses++, reply()) }, "status");
  await clock.advance(950);
  expect(statuses).toBe(10);
  let fresh = 0;
  for (let i = 0; i < 20; i++) scheduler.queue({ start: () => (fresh++, reply()) }, "status", true);
  await clock.advance(100);
  expect(fresh).toBe(20);
});

/** A hundred observers that stop at one read until it has loaded. */
function backlogOnALoadingRead() {
  const clock = new VirtualClock();
  const { observers } = new Scheduler(clock);
  const [read, stopped] = [{ loaded: false }, []];
  let passes = 0;
  for (let i = 0; i < 100; i++) {
    const observer = {
      observe() {
        passes++;
        if (read.loaded) return;
        stopped.push(observer);
        observers.stoppedAt(read, observer);
      },
    };
    observers.add(observer, false);
  }
  function load() {
    read.loaded = true;
    for (const observer of stopped) observers.add(observer, false);
  }
  return { clock, observers, load, passes: () => passes };
}

test("a backlog waits for a read that is loading, and fresh work does not", async () => {
  const { clock, observers, load, passes } = backlogOnALoadingRead();
  await clock.advance(100);
  const fresh = { observe: vi.fn() };
  observers.add(fresh, true);
  await clock.advance(100);
  expect(fresh.observe).toHaveBeenCalledOnce();
  load();
  await clock.advance(100);
  expect(passes()).toBe(100 + 16);
});

test("a read that never loads holds the backlog only once, and not for long", async () => {
  const { clock, passes } = backlogOnALoadingRead();
  await clock.advance(2100);
  expect(passes()).toBe(100);
});
