const LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** Whether a namespace could have this name. */
export function isNamespace(text: string): boolean {
  return text.length <= 63 && LABEL.test(text);
}

/** Whether this is a DNS subdomain, as the names of most kinds must be. */
export function isDnsName(text: string): boolean {
  return text.length <= 253 && text.split(".").every((label) => LABEL.test(label));
}
