import { printable } from "../../log/log.ts";

/** Text from the cluster cannot drive the terminal. */
export function say(lines: string[]): void {
  for (const line of lines) console.log(printable(line));
}
