import { keyedController } from "watchkeeper";
import { chart } from "./machine.ts";
import { memberMailbox } from "./mailbox.ts";
import { memorySchema, observe } from "./observe.ts";

/** The only writer of a member's annotations and owner references. A member has an actor only around a write. */
export const member = keyedController({
  name: memberMailbox.name,
  keyed: {},
  chart,
  memory: { schema: memorySchema, initial: {} },
  observe,
});
