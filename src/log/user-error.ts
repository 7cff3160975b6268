/** A fault that the user can cure. Its message names the cause and the cure, and is shown without a stack. */
export class UserError extends Error {}
