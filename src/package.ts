import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { stringAt } from "./json/narrow.ts";

const require = createRequire(import.meta.url);
const manifest = require.resolve("watchkeeper/package.json");

export const VERSION = stringAt(require(manifest), "version") ?? "";

/** The path of a file that ships with the package. */
export function packageFile(...path: string[]): string {
  return join(dirname(manifest), ...path);
}
