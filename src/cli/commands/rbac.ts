import type { Command } from "commander";
import type { RunFlags } from "../config.ts";
import { withMachineOptions } from "../operate/options.ts";

export function declare(command: Command): void {
  withMachineOptions(command)
    .description("print the roles and bindings that machines need")
    .option("--service-account <namespace/name>", "the daemon's account", "watchkeeper/watchkeeper")
    .action(async (flags: RunFlags & { serviceAccount: string }) => {
      const { printRbac } = await import("../operate/rbac.ts");
      await printRbac(flags);
    });
}
