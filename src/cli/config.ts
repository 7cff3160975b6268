import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { faultsOf } from "../engine/define/managed.ts";
import { isFields, messageOf, type Fields } from "../json/narrow.ts";
import { isNamespace } from "../kube/names.ts";
import { readYaml } from "../kube/yaml.ts";
import { LOG_LEVELS } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";

export const address = z
  .string()
  .regex(/^(\[[^\]]+\]|[^:]+):\d+$/, "must be HOST:PORT, such as 127.0.0.1:7420")
  .transform((text) => ({ host: text.replace(/^\[|\]?:\d+$/g, ""), port: Number(text.replace(/.*:/, "")) }))
  .refine(({ port }) => port < 65_536, "the port must be below 65536");

const distinct = (items: string[]): string[] => [...new Set(items)];

const schema = z.object({
  machines: z
    .array(z.string().min(1), "name the machines to run, as in --machines subscription")
    .min(1)
    .transform(distinct),
  namespaces: z
    .array(z.string().refine(isNamespace, "is not a namespace's name"))
    .min(1)
    .transform(distinct)
    .optional(),
  kubeconfig: z.string().optional(),
  context: z.string().optional(),
  state: z.string().min(1).optional(),
  listen: address.prefault("127.0.0.1:7420"),
  probes: address.optional(),
  abnListen: address.optional(),
  dryRun: z.boolean().default(false),
  logLevel: z.enum(LOG_LEVELS).default("info"),
  historyRows: z.int().min(1000).optional(),
});

/** The daemon's settings. `sections` holds the file's other keys, which belong to machines. */
export type Config = z.infer<typeof schema> & { sections: Fields };

export interface RunFlags extends Fields {
  config?: string;
  namespace?: string[];
}

/** Merges the configuration file and the flags, which win. */
export function readConfig({ config: path, namespace: namespaces, ...flags }: RunFlags): Config {
  const file = path === undefined ? {} : readConfigFile(path);
  const config = parseSettings(schema, { ...file, ...flags, ...(namespaces && { namespaces }) });
  return {
    ...config,
    sections: Object.fromEntries(Object.entries(file).filter(([key]) => !Object.hasOwn(schema.shape, key))),
  };
}

/** Parses with a schema, and turns its complaints into one line. */
export function parseSettings<T>(
  settings: { parse(value: unknown): T },
  value: unknown,
  ...path: string[]
): T {
  try {
    return settings.parse(value);
  } catch (error) {
    throw new UserError(`Bad configuration. ${faultsOf(error, ...path)}`, { cause: error });
  }
}

/** Paths in the file are relative to it. */
function readConfigFile(path: string): Fields {
  const [{ value = {} } = {}, second] = readYaml(readBytes(path), path);
  if (!isFields(value) || second) throw new UserError(`${path} must hold one YAML map of settings.`);
  const locate = (item: unknown): unknown =>
    typeof item === "string" && item !== ":memory:" ? resolve(dirname(path), item) : item;
  const { state, kubeconfig, machines } = value;
  const located = Array.isArray(machines)
    ? machines.map((item: unknown) => (isPath(String(item)) ? locate(item) : item))
    : machines;
  return { ...value, state: locate(state), kubeconfig: locate(kubeconfig), machines: located };
}

/** A machine is named by its file if the name has a dot or a slash. */
export function isPath(machine: string): boolean {
  return /[./\\]/.test(machine);
}

function readBytes(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read the configuration file: ${messageOf(error)}`, { cause: error });
  }
}
