// Why a group fails. Alerts and runbooks match these texts, so those that Deckhouse has are exact, "built-it" included.
import { describe, keyOf, type ObjectKey } from "watchkeeper";
import { DECKHOUSE, PROVIDER } from "./inputs.ts";

export interface Problem {
  reason: "badGlobals" | keyof typeof problems;
  /** For `status.error`. */
  message: string;
  blocker?: ObjectKey;
}

export const STORED_IN_USE = "Earlier stored version of NG is in use now!";

export const problems = {
  noProvider: (): Problem => ({
    reason: "noProvider",
    message: `Cloud provider is not configured: no instanceClassKind in ${describe(PROVIDER)}.`,
    blocker: keyOf(PROVIDER),
  }),
  wrongKind: (kind: string, allowed: string): Problem => ({
    reason: "wrongKind",
    message: `Wrong classReference: Kind ${kind} is not allowed, the only allowed kind is ${allowed}.`,
  }),
  classMissing: (kind: string, name: string): Problem => ({
    reason: "classMissing",
    message: `Wrong classReference: There is no valid instance class ${name} of type ${kind}.`,
    blocker: { group: DECKHOUSE, kind, name },
  }),
  noCapacity: (kind: string, name: string): Problem => ({
    reason: "noCapacity",
    message: `${kind} capacity is not set and instance type could not be found in the built-it types. ScaleFromZero would not work until you set a capacity spec into the ${kind}/${name}`,
    blocker: { group: DECKHOUSE, kind, name },
  }),
  unknownZones: (zones: string[]): Problem => ({
    reason: "unknownZones",
    message: `unknown cloudInstances.zones: [${zones.join(" ")}]`,
  }),
  noZones: (): Problem => ({ reason: "noZones", message: "No zones are left for this NodeGroup." }),
  criUnsupported: (): Problem => ({
    reason: "criUnsupported",
    message: "cri type Containerd is allowed only for kubernetes 1.19+",
  }),
};
