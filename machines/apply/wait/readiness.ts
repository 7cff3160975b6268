import {
  dig,
  health,
  statusExpectedOf,
  stringAt,
  type Health,
  type HealthContext,
  type KubeObject,
} from "watchkeeper";
import { hasStatus } from "watchkeeper/kube";
import type { Planned } from "../input/plan.ts";
import { groupKind } from "../kinds.ts";
import { Once } from "../once.ts";
import type { Run } from "../run.ts";

const FORBIDDEN = Symbol("forbidden");

/** Judges objects by the shared health function, and looks up what they do not show themselves. */
export class Readiness {
  readonly #lookups = new Once<unknown>();

  constructor(private readonly run: Run) {}

  async judge(planned: Planned, object: KubeObject): Promise<Health> {
    return health(object, { ...(await this.#context(planned, object)), now: this.run.clock.now() });
  }

  async #context({ resource, definition }: Planned, object: KubeObject): Promise<Omit<HealthContext, "now">> {
    const storageClass =
      groupKind(object) === "PersistentVolumeClaim" && stringAt(object, "spec", "storageClassName");
    if (storageClass) {
      const found = await this.#lookUp("storage.k8s.io/v1/storageclasses", storageClass);
      return { bindsOnFirstConsumer: dig(found, "volumeBindingMode") === "WaitForFirstConsumer" };
    }
    const { group, plural, version, subresources } = resource;
    if (!group.includes(".") || group === "apiextensions.k8s.io") return {};
    const found =
      definition ??
      (await this.#lookUp("apiextensions.k8s.io/v1/customresourcedefinitions", `${plural}.${group}`));
    if (found !== FORBIDDEN) return { statusExpected: statusExpectedOf(found, version) };
    return { statusExpected: subresources.includes("status") ? "maybe" : "never" };
  }

  #lookUp(collection: string, name: string): Promise<unknown> {
    const path = `/apis/${collection}/${encodeURIComponent(name)}`;
    return this.#lookups.get(path, async () => {
      try {
        return (await this.run.retrying(() => this.run.client.request("GET", path))).body;
      } catch (error) {
        if (hasStatus(error, 403, 404)) return error.status === 403 ? FORBIDDEN : undefined;
        throw error;
      }
    });
  }
}
