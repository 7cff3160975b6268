import type { Command } from "commander";

export function declare(command: Command): void {
  command
    .description("print machines' statecharts as Mermaid")
    .argument("[machines...]", "names or files (default: every built-in machine)")
    .option("--markdown", "give each chart a heading and a code fence")
    .action(async (machines: string[], flags: { markdown?: boolean }) => {
      const { showCharts } = await import("../inspect/charts.ts");
      await showCharts(machines, flags);
    });
}
