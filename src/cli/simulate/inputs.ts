import { check, InputError, type Checked } from "../../../machines/apply/input/check.ts";
import { readInput } from "../../../machines/apply/input/files.ts";
import { canonicalJson } from "../../json/canonical.ts";
import { messageOf } from "../../json/narrow.ts";
import { describe, keyOf, keyText, refOf, type Manifest } from "../../kube/objects.ts";
import { UserError } from "../../log/user-error.ts";
import { packageFile } from "../../package.ts";
import { CRD } from "../../testing/embedded/kinds.ts";
import type { EmbeddedServer } from "../../testing/embedded/server.ts";

/** Puts the objects of files and folders in the server as they are, with their kinds and namespaces. */
export async function loadInputs(server: EmbeddedServer, paths: string[], namespace: string): Promise<void> {
  const inputs = await read(paths, namespace);
  // Our stand-ins let the built-in machines write their outputs. A CRD among the inputs replaces its stand-in.
  for (const { manifest } of await read([packageFile("examples/crds")], namespace)) server.load(manifest);
  for (const name of new Set(inputs.map(({ manifest }) => manifest.metadata.namespace ?? namespace)))
    server.load({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

  const rank = ({ manifest }: Checked): number => (manifest.kind === CRD.kind ? 0 : 1);
  const loaded = new Map<string, string>();
  for (const { manifest, source } of inputs.toSorted((a, b) => rank(a) - rank(b))) {
    try {
      server.assume(manifest.apiVersion, manifest.kind);
      const ref = refOf(server.load(manifest));
      const key = keyText(keyOf(ref));
      if (loaded.has(key)) throw new Error(`${describe(ref)} is also at ${loaded.get(key)}`);
      loaded.set(key, source);
    } catch (error) {
      throw new UserError(`${source}: ${messageOf(error)}`, { cause: error });
    }
  }
}

async function read(paths: string[], namespace: string): Promise<Checked[]> {
  const input = await readInput(paths, { recursive: true });
  // Only its complaints: what it returns has lost the uid, the generation and the deletion time.
  check(input, input.problems);
  if (input.problems.length > 0) throw new InputError(input.problems);
  if (input.documents.length === 0) throw new UserError(`There are no objects in ${paths.join(", ")}.`);
  return input.documents.map(({ object, source }) => {
    // As on the wire, where a very large integer is only a number.
    const sent: Manifest = JSON.parse(canonicalJson(object));
    sent.metadata.namespace ||= namespace;
    return { manifest: sent, source };
  });
}
