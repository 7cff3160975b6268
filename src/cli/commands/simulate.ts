import { InvalidArgumentError, Option, type Command } from "commander";
import { machinesOption, repeated } from "../options.ts";
import type { SimulateFlags } from "../simulate/simulate.ts";

const LONGEST_S = 86_400;

function seconds(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= LONGEST_S) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number up to ${LONGEST_S}.`);
}

export function declare(command: Command): void {
  command
    .description(
      "run machines over manifests with no cluster, and print their states and what they would write",
    )
    .requiredOption(
      "-f, --filename <path>",
      "a manifest file, a folder of them, or - for standard input; may be repeated",
      repeated,
    )
    .addOption(machinesOption())
    .option("--config <file>", "the daemon's YAML configuration file")
    .option("-n, --namespace <name>", "the namespace of objects that name none", "default")
    .option("--seconds <number>", "let this much virtual time pass first", seconds, 0)
    .option("--expect-ready", "exit with 1 unless every object is ready")
    .addOption(new Option("-o, --output <format>").choices(["text", "json"]).default("text"))
    .action(async (flags: SimulateFlags & { output: string; expectReady?: boolean }) => {
      const [{ simulate }, { reportText }] = await Promise.all([
        import("../simulate/simulate.ts"),
        import("../simulate/report.ts"),
      ]);
      const report = await simulate(flags);
      console.log(flags.output === "json" ? JSON.stringify(report, undefined, 2) : reportText(report));
      if (flags.expectReady && !report.ready) process.exitCode = 1;
    });
}
