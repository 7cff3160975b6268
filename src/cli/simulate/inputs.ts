import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { canonicalJson } from "../../json/canonical.ts";
import { fieldsAt, messageOf, stringAt } from "../../json/narrow.ts";
import { readManifests } from "../../kube/manifests.ts";
import { describe, keyOf, keyText, refOf, type Manifest } from "../../kube/objects.ts";
import { YamlError } from "../../kube/yaml.ts";
import { UserError } from "../../log/user-error.ts";
import { packageFile } from "../../package.ts";
import { CRD } from "../../testing/embedded/kinds.ts";
import type { EmbeddedServer } from "../../testing/embedded/server.ts";

interface Input {
  manifest: Manifest;
  file: string;
  line: number;
}

/** Puts the objects of files and folders in the server as they are, with their kinds and namespaces. */
export async function loadInputs(server: EmbeddedServer, paths: string[], namespace: string): Promise<void> {
  const inputs = await read(paths);
  if (inputs.length === 0) throw new UserError(`There are no objects in ${paths.join(", ")}.`);
  const isCrd = ({ manifest }: Input): boolean => manifest.kind === CRD.kind;
  // Our stand-ins let the built-in machines write their outputs. A CRD among the inputs replaces its stand-in.
  for (const { manifest } of await read([packageFile("examples/crds")])) server.load(manifest);
  const namespaces = new Set([
    namespace,
    ...inputs.flatMap(({ manifest }) => manifest.metadata.namespace ?? []),
  ]);
  for (const name of namespaces) server.load({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

  const loaded = new Map<string, string>();
  for (const { manifest, file, line } of [
    ...inputs.filter(isCrd),
    ...inputs.filter((input) => !isCrd(input)),
  ]) {
    try {
      server.assume(manifest.apiVersion, manifest.kind);
      const metadata = { ...manifest.metadata, namespace: manifest.metadata.namespace ?? namespace };
      const ref = refOf(server.load({ ...manifest, metadata }));
      const key = keyText(keyOf(ref));
      if (loaded.has(key)) throw new Error(`${describe(ref)} is also at ${loaded.get(key)}`);
      loaded.set(key, `${file}:${line}`);
    } catch (error) {
      throw new YamlError(file, messageOf(error), line);
    }
  }
}

async function read(paths: string[]): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const [file, bytes] of (await Promise.all(paths.map(contentsOf))).flat()) {
    for (const { object, line } of readManifests(bytes, file)) {
      const [name, namespace] = ["name", "namespace"].map(
        (field) => stringAt(object, "metadata", field) || undefined,
      );
      if (!name) throw new YamlError(file, `the ${object.kind} has no metadata.name`, line);
      // As on the wire, where a very large integer is only a number.
      const sent: typeof object = JSON.parse(canonicalJson(object));
      inputs.push({
        manifest: { ...sent, metadata: { ...fieldsAt(sent, "metadata"), name, namespace } },
        file,
        line,
      });
    }
  }
  return inputs;
}

async function contentsOf(path: string): Promise<[file: string, bytes: Uint8Array][]> {
  if (path === "-") return [["standard input", await buffer(process.stdin)]];
  try {
    const files = statSync(path).isDirectory()
      ? readdirSync(path)
          .filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name))
          .sort()
          .map((name) => join(path, name))
      : [path];
    return files.map((file) => [file, readFileSync(file)]);
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}
