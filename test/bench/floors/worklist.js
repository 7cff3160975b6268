const WORKERS = 16;

/** Gives a function that has `work(key)` run soon: 16 keys at a time, and each key by one worker. */
export function worklist(work) {
  const [due, busy] = [new Set(), new Set()];
  function next() {
    for (const key of due) {
      if (busy.size === WORKERS) break;
      if (!busy.has(key)) void run(key);
    }
  }
  async function run(key) {
    due.delete(key);
    busy.add(key);
    await work(key);
    busy.delete(key);
    next();
  }
  return (key) => {
    due.add(key);
    setImmediate(next);
  };
}
