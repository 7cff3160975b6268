import { dig, fieldsAt, messageOf, stringAt } from "watchkeeper";
import { ApiError } from "watchkeeper/kube";
import { groupKind, type AnyObject } from "./kinds.ts";
import { causesOf } from "./retries.ts";

export const MASK = "***";
/** A shorter value is masked only where it stands alone, or no message could be read. */
const SHORT = 4;
const LONGEST_TEXT = 2000;

/** Hides the values of the Secrets that it has been shown. */
export class Masker {
  readonly #secrets: AnyObject[] = [];

  learn(object: AnyObject | undefined): void {
    if (object && groupKind(object) === "Secret") this.#secrets.push(object);
  }

  mask(text: string): string {
    const forms = new Set(
      this.#secrets.flatMap(valuesOf).flatMap((value) => [value, value.trim(), quoted(value)]),
    );
    forms.delete("");
    return [...forms]
      .sort((a, b) => b.length - a.length)
      .reduce((masked, form) => masked.replaceAll(form.length < SHORT ? alone(form) : form, MASK), text);
  }

  /** What may be shown of an error. It is masked before it is cut short, so that no half of a value is left. */
  explain(error: unknown): string {
    const text = error instanceof ApiError ? withoutPatch(error) : messageOf(error);
    return this.mask(text).slice(0, LONGEST_TEXT);
  }
}

/** The server quotes the whole patched object when it finds a patch malformed. */
function withoutPatch(error: ApiError): string {
  const cause = causesOf(error).find((entry) => dig(entry, "field") === "patch");
  if (!cause) return stringAt(error.body, "message") || error.message;
  const fault = /^Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": (.*)$/s.exec(
    stringAt(cause, "message") ?? "",
  )?.[1];
  return `the patch is invalid (${error.status})${fault ? `: ${fault}` : ""}`;
}

function valuesOf(secret: AnyObject): string[] {
  const texts = (field: string): string[] =>
    Object.values(fieldsAt(secret, field) ?? {}).filter((value) => typeof value === "string");
  return [
    ...texts("data").flatMap((value) => [value, Buffer.from(value, "base64").toString()]),
    ...texts("stringData").flatMap((value) => [value, Buffer.from(value).toString("base64")]),
  ];
}

function quoted(value: string): string {
  return JSON.stringify(value).slice(1, -1);
}

function alone(form: string): RegExp {
  return new RegExp(`(?<!\\w)${form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?!\\w)`, "g");
}
