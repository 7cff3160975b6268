import { duration } from "../../inspector/wording.ts";
import { printable } from "../../log/log.ts";
import type { AskFlags } from "./options.ts";

/** Text from the cluster cannot drive the terminal: JSON's escapes are the same as those of `printable`. */
export function print({ output }: Pick<AskFlags, "output">, answer: unknown, lines: string[]): void {
  const shown = output === "json" ? JSON.stringify(answer, null, 2).split("\n") : lines;
  console.log(shown.map(printable).join("\n"));
}

/** Pads every column but the last. */
export function table(rows: string[][]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** Puts an empty line between the blocks that have lines. */
export function paragraphs(blocks: string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, i) => (i > 0 ? ["", ...block] : block));
}

export function age(since: string): string {
  return duration(Date.now() - Date.parse(since));
}
