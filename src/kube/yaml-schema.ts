// The scalars of the YAML 1.1 dialect that Kubernetes reads. No stock js-yaml schema matches it.
import { FAILSAFE_SCHEMA, Type } from "js-yaml";

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

function digits(text: string): string {
  return /^[-+]?\.?\d/.test(text) ? text.replaceAll("_", "") : text;
}

function integer(text: string): number | bigint | undefined {
  const [, sign, body] = (text.length < 100 && INTEGER.exec(digits(text))) || [];
  if (body === undefined) return undefined;
  const value = BigInt(body.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  return Number.isSafeInteger(Number(value)) || BigInt.asIntN(64, value) !== value ? Number(value) : value;
}

function float(text: string): number | undefined {
  if (NOT_FINITE.test(text)) return NaN;
  const value = FLOAT.test(digits(text)) ? Number(digits(text)) : NaN;
  // Adding zero turns -0 into 0.
  return Number.isFinite(value) ? value + 0 : undefined;
}

function scalar(tag: string, read: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, {
    kind: "scalar",
    resolve: (text: string | null) => read(text ?? "") !== undefined,
    construct: (text: string | null) => read(text ?? ""),
  });
}

export const kubernetesSchema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", (text) => (NULL.test(text) ? null : undefined)),
    scalar("bool", (text) => (TRUE.test(text) ? true : FALSE.test(text) ? false : undefined)),
    scalar("int", integer),
    scalar("float", float),
    scalar("merge", (text) => (text === "<<" ? text : undefined)),
  ],
  explicit: [scalar("binary", (text) => Buffer.from(text, "base64").toString())],
});
