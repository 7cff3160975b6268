// What a Deployment or StatefulSet asks for with its labels and annotations.
import { isDnsName, type Fields, type KubeObject } from "watchkeeper";
import { parseKind, type GroupKind } from "../kinds.ts";
import type { Labels } from "../selector.ts";
import { splitList } from "../text.ts";

export const AUTO_CREATED = "kappnav.app.auto-created";
export const PART_OF = "app.kubernetes.io/part-of";
const TRIGGER = "kappnav.app.auto-create";

const LABEL_VALUE = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** One Application that a source wants. */
export interface Wish {
  name: string;
  /** It stands only while part-of labels create Applications. */
  needsPartOf: boolean;
  labels: Labels;
  selector: Fields;
  /** Empty for the configured kinds. */
  kinds: GroupKind[];
  /** Why it cannot be created. */
  invalid?: string;
}

/** The explicit wish comes first, and so wins if both have one name. */
export function wishesOf({ metadata: { name: own, labels = {}, annotations = {} } }: KubeObject): Wish[] {
  const option = (suffix: string): string | undefined =>
    annotations[`${TRIGGER}.${suffix}`]?.trim() || undefined;
  const wish = (name: string, key: string, values: string[], needsPartOf: boolean): Wish => {
    const version = option("version") ?? "1.0.0";
    return {
      name,
      needsPartOf,
      labels: {
        [key]: name,
        "app.kubernetes.io/name": name,
        "app.kubernetes.io/version": version,
        [AUTO_CREATED]: "true",
      },
      selector:
        values.length === 1
          ? { matchLabels: { [key]: values[0] } }
          : { matchExpressions: [{ key, operator: "In", values }] },
      kinds: splitList(option("kinds")).flatMap((item) => parseKind(item) ?? []),
      invalid: faultIn(name, key, [name, version, ...values]),
    };
  };
  const [triggered, partOf] = [labels[TRIGGER] === "true", labels[PART_OF]];
  const wishes: Wish[] = [];
  if (triggered || (partOf && option("name"))) {
    const name = toName(option("name") ?? own);
    const values = splitList(option("labels-values"));
    wishes.push(wish(name, option("label") ?? "app", values.length > 0 ? values : [name], !triggered));
  }
  if (partOf) wishes.push(wish(toName(partOf), PART_OF, [partOf], true));
  return wishes;
}

/** `My_Shop` gives `my.shop`, as in kAppNav. */
function toName(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9-]+/g, ".")
    .replace(/^[.-]/, "0$&")
    .replace(/[.-]$/, "$&0");
}

function faultIn(name: string, key: string, values: string[]): string | undefined {
  const slash = key.indexOf("/");
  const badValue = values.find((value) => !LABEL_VALUE.test(value));
  if (!isDnsName(name)) return `"${name}" is not a valid name`;
  if (!LABEL_VALUE.test(key.slice(slash + 1)) || (slash >= 0 && !isDnsName(key.slice(0, slash))))
    return `"${key}" is not a valid label key`;
  return badValue && `"${badValue}" is not a valid label value`;
}
