// A fresh control plane, and a controller's process measured from outside. CPU and memory come from /proc.
import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../../dist/src/package.js";
import { startControlPlane, type ControlPlane } from "../../../dist/src/testing/index.js";
import { Audit, DRIVER } from "./audit.ts";
import { secondsOf, until } from "./timing.ts";
import { Wire } from "./wire.js";

export const CLI = packageFile("dist/src/cli/main.js");
const TICKS_PER_SECOND = 100;
/** Longer than any state holds its status back in these workloads. */
const QUIET_MS = 1500;

export async function withRig<T>(measure: (rig: Rig) => Promise<T>): Promise<T> {
  const policy = packageFile("test/bench/support/audit-policy.yaml");
  const plane = await startControlPlane({
    apiServerFlags: { "audit-policy-file": policy, "audit-log-path": "-" },
  });
  const rig = new Rig(plane);
  try {
    return await measure(rig);
  } finally {
    rig.wire.close();
    await plane.stop();
  }
}

function machineCpuSeconds() {
  const [user, nice, system, , , irq, softirq] = readFileSync("/proc/stat", "utf8")
    .split(/ +/)
    .slice(1)
    .map(Number);
  return (user + nice + system + irq + softirq) / TICKS_PER_SECOND;
}

export class Rig {
  /** For the users and the other controllers that a workload plays. */
  readonly wire: Wire;
  readonly #audit: Audit;
  #child: ChildProcess | undefined;
  #log = "";

  constructor(readonly plane: ControlPlane) {
    this.wire = new Wire(plane.kubeconfig, DRIVER);
    this.#audit = new Audit(join(plane.folder, "kube-apiserver.log"));
  }

  /** Node's arguments for Watchkeeper with its default settings. */
  daemon(machine: string, state = "state.db") {
    const file = join(this.plane.folder, state);
    return [CLI, "run", "--machines", machine, "--state", file, "--listen", "127.0.0.1:0"];
  }

  start(args: string[]) {
    const name = `controller-${Date.now()}`;
    const env = { KUBECONFIG: this.plane.kubeconfig };
    this.#log = join(this.plane.folder, `${name}.log`);
    this.#child = this.plane.processes.start(name, process.execPath, args, env);
  }

  async stop() {
    await this.plane.processes.kill(this.#child!, "SIGTERM");
    this.#child = undefined;
  }

  checkAlive() {
    const { exitCode, signalCode } = this.#child!;
    if ((exitCode ?? signalCode) !== null)
      throw new Error(`The controller died:\n${readFileSync(this.#log)}`);
  }

  /** Of the daemon's inspector and probes. */
  async url() {
    const logged = () => /"url":"([^"]+)"/.exec(readFileSync(this.#log, "utf8"))?.[1];
    await until(() => logged() !== undefined, 5);
    return logged()!;
  }

  get cpuSeconds() {
    if (!this.#child) return 0;
    const [user, system] = this.#proc("stat").split(" ").slice(13, 15).map(Number);
    return (user! + system!) / TICKS_PER_SECOND;
  }

  get peakMiB() {
    return Number(/VmHWM:\s*(\d+)/.exec(this.#proc("status"))![1]) / 1024;
  }

  /**
   * `seconds` is the time of `action`, and the two `busy` figures are the CPU that the controller and the rest of the
   * machine took in it. The others run on until the controller has nothing left to do.
   */
  async phase(action: () => Promise<unknown>) {
    const [before, cpuBefore, began] = [await this.#audit.totals(), this.cpuSeconds, Date.now()];
    const machineBefore = machineCpuSeconds();
    const seconds = await secondsOf(action);
    const busySeconds = this.cpuSeconds - cpuBefore;
    const othersBusySeconds = machineCpuSeconds() - machineBefore - busySeconds;
    const after = await this.#quiet();
    return {
      seconds,
      busySeconds,
      othersBusySeconds,
      quietSeconds: Math.max(after.lastAt - began, 0) / 1000,
      requests: after.requests - before.requests,
      discoveries: after.discoveries - before.discoveries,
      writes: after.writes - before.writes,
      events: after.events - before.events,
      conflicts: after.conflicts - before.conflicts,
      cpuSeconds: this.cpuSeconds - cpuBefore,
      peakMiB: this.peakMiB,
    };
  }

  /** Stops the controller, and measures a new one from launch until it is quiet. */
  async restart(args: string[]) {
    await this.stop();
    return this.phase(async () => this.start(args));
  }

  async #quiet() {
    for (;;) {
      const cpu = this.cpuSeconds;
      await sleep(QUIET_MS);
      const totals = await this.#audit.totals();
      if (Date.now() - totals.lastAt >= QUIET_MS && this.cpuSeconds - cpu < 0.05) return totals;
    }
  }

  #proc(file: string) {
    this.checkAlive();
    return readFileSync(`/proc/${this.#child!.pid}/${file}`, "utf8");
  }
}
