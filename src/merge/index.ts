// `watchkeeper/merge`: kubectl's three-way merge, as pure functions. The server applies the patches.
export { jsonMergePatch } from "./json-merge.ts";
export { keysOf, unite } from "./keys.ts";
export { schemaOf, takesStrategicPatch, type Schema } from "./schema.ts";
export type { Sides } from "./sides.ts";
export { strategicPatch } from "./strategic.ts";
