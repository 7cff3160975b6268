import { constants } from "node:os";
import { setFlagsFromString } from "node:v8";
import { apply, diff, readInput, remove, type Result } from "../../../machines/apply/index.ts";
import { UserError } from "../../log/user-error.ts";
import { connect } from "../connect.ts";
import { isDryRun, MACHINES, type Flags, type Verb } from "./options.ts";
import { printRun } from "./print.ts";

const OPERATIONS = { apply, diff, delete: remove };
const EXIT = { done: 0, failed: 1, differs: 1, error: 2, timedOut: 3, signalled: 128 };

/** Runs apply, diff or delete, and gives the exit code. */
export async function runVerb(verb: Verb, flags: Flags): Promise<number> {
  const { filename: paths = [], recursive, applyset: applySet, timeout: timeoutMs } = flags;
  if (paths.length === 0 && !(verb === "delete" && applySet !== undefined))
    throw new UserError("Name the manifests with -f: a file, a folder, or - for standard input.");
  // A run is over before optimised code has paid for its compiling, which took a quarter of the CPU time.
  setFlagsFromString("--no-opt");
  const input = await readInput(paths, { recursive });
  const { client, namespace: defaultNamespace } = connect(flags);
  const machine = isDryRun(verb, flags) ? MACHINES.dry : MACHINES.real;
  const history =
    flags.state === undefined ? undefined : (await import("./history.ts")).openHistory(flags.state, machine);

  const interrupt = new AbortController();
  // A second signal finds no listener, and ends the process at once.
  const stop = (signal: NodeJS.Signals): void => {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    interrupt.abort(EXIT.signalled + constants.signals[signal]);
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  const { signal } = interrupt;
  const handle = OPERATIONS[verb](input, { ...flags, client, defaultNamespace, applySet, timeoutMs, signal });
  const stopPrinting = printRun(handle, verb, flags);
  if (history) handle.events.on("step", history.record);
  try {
    const results = await handle.results;
    return signal.aborted ? Number(signal.reason) : exitCode(verb, results);
  } catch (error) {
    if (signal.aborted) return Number(signal.reason);
    throw error;
  } finally {
    stopPrinting();
    history?.close();
    client.transport.close();
  }
}

function exitCode(verb: Verb, results: Result[]): number {
  const failed = results.some(({ outcome }) => outcome === "failed");
  const timedOut = results.some(({ state }) => state.endsWith(".timedOut"));
  if (verb !== "diff") return failed ? EXIT.failed : timedOut ? EXIT.timedOut : EXIT.done;
  if (failed || timedOut) return EXIT.error;
  return results.some((result) => result.diff ?? result.job) ? EXIT.differs : EXIT.done;
}
