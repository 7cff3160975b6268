import type { Command } from "commander";
import { withMachineOptions, type AccountFlags } from "../operate/options.ts";
import { withConnectionOptions } from "../options.ts";

export function declare(command: Command): void {
  withMachineOptions(withConnectionOptions(command))
    .description("check that a cluster is ready for machines, and say how to fix what is not")
    .option("--service-account <namespace/name>", "check this account's rights (default: your own)")
    .action(async (flags: AccountFlags) => {
      const { runDoctor } = await import("../operate/doctor.ts");
      if (!(await runDoctor(flags))) process.exitCode = 1;
    });
}
