import type { Command } from "commander";
import { withMachineOptions } from "../operate/options.ts";
import type { ReleaseFlags } from "../operate/release.ts";
import { withConnectionOptions } from "../options.ts";

export function declare(command: Command): void {
  withMachineOptions(withConnectionOptions(command))
    .description("list machines' finalizers and, after an uninstall, remove them")
    .option("--yes", "remove them, unless a controller is running")
    .option("--ignore-workloads", "do not look for a rival's Deployment or StatefulSet; Leases still count")
    .action(async (flags: ReleaseFlags) => {
      const { runRelease } = await import("../operate/release.ts");
      if (!(await runRelease(flags))) process.exitCode = 1;
    });
}
