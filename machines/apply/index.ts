// `watchkeeper/apply`: apply, diff and delete as a library. Nothing here prints, exits or changes its input.
export { apply, diff, remove } from "./operations.ts";
export type { Actor, Events, Handle, Options, Outcome, Request, Result, Step } from "./run.ts";
export { InputError, type Input } from "./input/check.ts";
export { readInput } from "./input/files.ts";
export { chart } from "./machine.ts";
export { create, createOrPatch, patch } from "./write/client-side.ts";
export type { ApplyContext, ApplyFn, Decorator, Written } from "./write/decorators.ts";
export { get, list } from "./write/reader.ts";
export { serverSideApply } from "./write/server-side.ts";
