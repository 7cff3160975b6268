// RFC 3986, keeping each URI's spelling. The `URL` class normalises, which would rewrite entries that Knative wrote.

export interface Uri {
  scheme?: string;
  authority?: string;
  path: string;
  query?: string;
  fragment?: string;
}

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const AUTHORITY = /^(?:[^\s]*@)?(?:\[[^\]\s@]+\]|[^\s:@[\]\\^`{|}]*)(?::\d*)?$/;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const NEEDS_ESCAPE = /[^\w.~!$&'()*+,;=:@/%[\]-]/gu;

/** `undefined` if the text is not a URI reference. */
export function parseUri(text: string): Uri | undefined {
  const [, scheme, authority, path = "", query, fragment] = PARTS.exec(text) ?? [];
  if (/[\p{Cc}\p{Cs}]/u.test(text) || BAD_ESCAPE.test(`${authority} ${path} ${fragment}`)) return undefined;
  if (authority === undefined ? !scheme && /^[^/]*:/.test(path) : !AUTHORITY.test(authority))
    return undefined;
  return {
    scheme: scheme?.toLowerCase(),
    authority,
    path: path.replace(NEEDS_ESCAPE, encodeURIComponent),
    query,
    fragment,
  };
}

export function hasHost({ authority = "" }: Uri): boolean {
  return !/^(?::\d*)?$/.test(authority.slice(authority.lastIndexOf("@") + 1));
}

export function formatUri({ scheme, authority, path, query, fragment }: Uri): string {
  const origin = `${scheme ? `${scheme}:` : ""}${authority === undefined ? "" : `//${authority}`}`;
  return `${origin}${path}${query === undefined ? "" : `?${query}`}${fragment ? `#${fragment}` : ""}`;
}

/** Section 5.2, for a reference that has no scheme. */
export function resolveUri(base: Uri, reference: Uri): Uri {
  const { authority, path, query, fragment } = reference;
  if (authority !== undefined) return { ...reference, scheme: base.scheme, path: withoutDots(path) };
  if (path === "") return { ...base, query: query ?? base.query, fragment };
  const folder = path.startsWith("/") ? "" : base.path.slice(0, base.path.lastIndexOf("/") + 1) || "/";
  return { ...base, path: withoutDots(folder + path), query, fragment };
}

function withoutDots(path: string): string {
  const segments = path.split("/").slice(1);
  const kept: string[] = [];
  for (const [i, segment] of segments.entries()) {
    if (segment === "..") kept.pop();
    if (segment !== "." && segment !== "..") kept.push(segment);
    else if (i === segments.length - 1) kept.push("");
  }
  return kept.map((segment) => `/${segment}`).join("");
}
