import { messageOf } from "../json/narrow.ts";
import type { Log } from "../log/log.ts";
import { UserError } from "../log/user-error.ts";
import { assign, type Version } from "./assign.ts";
import type { MetricSummary, Records, VersionKey } from "./records.ts";

const LONGEST_METRIC_NAME_BYTES = 128;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** A routemap's versions as they are now, or `undefined` if there is no such routemap. */
export type VersionsOf = (namespace: string, name: string) => Version[] | undefined;

export interface Summary {
  application: string;
  versions: (Version & { version: number; users: number; metrics: MetricSummary[] })[];
}

/** Iter8's A/B/n service, apart from its transport. A request that cannot be served throws a `UserError`. */
export class AbnService {
  #recording = true;

  constructor(
    private readonly versionsOf: VersionsOf,
    private readonly records: Records,
    private readonly log: Log,
  ) {}

  lookup(application: string, user: string): number {
    const key = this.#assign(application, user);
    try {
      this.records.add(key, user);
      this.#recording = true;
    } catch (error) {
      // Traffic depends on the answer, so a full disk must cost only the count.
      if (this.#recording) this.log.error("cannot record A/B/n users", { error: messageOf(error) });
      this.#recording = false;
    }
    return key.version;
  }

  writeMetric(application: string, user: string, name: string, text: string): void {
    const value = DECIMAL.test(text) ? Number(text) : NaN;
    if (!Number.isFinite(value)) throw new UserError("The metric's value is not a decimal number.");
    if (!name || Buffer.byteLength(name) > LONGEST_METRIC_NAME_BYTES)
      throw new UserError(`The metric needs a name of 1 to ${LONGEST_METRIC_NAME_BYTES} bytes.`);
    this.records.add(this.#assign(application, user), user, { name, value });
  }

  summary(given: string): Summary {
    const { application, versions } = this.#resolve(given);
    return {
      application,
      versions: versions.map(({ weight, signature }, version) => ({
        version,
        weight,
        signature,
        ...this.records.summary({ application, version, signature }),
      })),
    };
  }

  #assign(given: string, user: string): VersionKey {
    if (!user) throw new UserError("The user is empty.");
    const { application, versions } = this.#resolve(given);
    const version = assign(user, versions);
    return { application, version, signature: versions[version]?.signature ?? "" };
  }

  #resolve(given: string): { application: string; versions: Version[] } {
    const slash = given.indexOf("/");
    const [namespace, base] =
      slash < 0 ? ["default", given] : [given.slice(0, slash), given.slice(slash + 1)];
    for (const name of [base, `${base}-routemap`]) {
      const versions = this.versionsOf(namespace, name);
      if (versions?.length) return { application: `${namespace}/${name}`, versions };
      if (versions)
        throw new UserError(`The routemap ${namespace}/${name} has no weights yet. See its status.`);
    }
    throw new UserError(`There is no routemap for the application ${JSON.stringify(given.slice(0, 320))}.`);
  }
}
