import { mailbox, type Fields } from "watchkeeper";
import type { Problem } from "../problems.ts";
import type { LastValues } from "./sources.ts";
import type { Version } from "./version.ts";

/** What every entry shares. */
export interface Globals {
  clusterUUID: string;
  version: Version;
  defaultCRI?: string;
  static: Fields;
}

/** There is no answer while a source is not synced. The publisher saves `last`. */
export const globalsMailbox = mailbox<null, { values: Globals | Problem; last: LastValues }>(
  "nodegroup-globals",
);
