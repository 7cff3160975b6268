import { UserError } from "../../log/user-error.ts";

/** A ServiceAccount. A daemon that runs as one is in its namespace. */
export interface Account {
  namespace: string;
  name: string;
}

export function parseAccount(text: string): Account {
  const [, namespace, name] = /^([a-z\d][a-z\d-]*)[/:]([a-z\d][a-z\d.-]*)$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new UserError(`--service-account must be NAMESPACE/NAME, such as ops/watchkeeper, not "${text}".`);
}
