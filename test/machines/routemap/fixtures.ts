import { expect } from "vitest";
import { eventually, type TestApi } from "../../../src/testing/index.ts";

export const FINALIZER = "iter8.tools/finalizer";
export const WATCHED = { "iter8.tools/watch": "true" };
export const VS = { apiVersion: "networking.istio.io/v1beta1", kind: "VirtualService" };

export const routeTemplate = (name: string) => `apiVersion: ${VS.apiVersion}
kind: VirtualService
metadata: {name: ${name}}
spec:
  weights: [{{ range .Weights }}{{ . }}, {{ end }}]
`;
export const route = (name: string) => ({ gvrShort: "vs", template: routeTemplate(name) });
export const version = (name: string, weight = 50) => ({ weight, resources: [{ gvrShort: "deploy", name }] });

/** Plays the user, and the Deployment controller, in one namespace. */
export class Shop {
  constructor(
    readonly api: TestApi,
    readonly namespace: string,
  ) {}

  configMap = (name = "shop") => ({ apiVersion: "v1", kind: "ConfigMap", namespace: this.namespace, name });
  deployment = (name: string) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    namespace: this.namespace,
    name,
  });
  route = (name = "shop") => ({ ...VS, namespace: this.namespace, name });

  create({ apiVersion, kind, namespace, name }, metadata = {}, rest = {}) {
    return this.api.create({ apiVersion, kind, metadata: { namespace, name, ...metadata }, ...rest });
  }

  async deploy(name: string, metadata = {}) {
    const template = {
      metadata: { labels: { name } },
      spec: { containers: [{ name: "app", image: "example.com/app:1" }] },
    };
    const spec = { selector: { matchLabels: { name } }, template };
    await this.create(this.deployment(name), { labels: WATCHED, ...metadata }, { spec });
    await this.setAvailable(name, true);
  }

  setAvailable(name: string, available: boolean, observedGeneration = 1000) {
    const conditions = [{ type: "Available", status: available ? "True" : "False" }];
    return this.api.patchStatus(this.deployment(name), { observedGeneration, conditions });
  }

  routemap(spec: object | string = {}, name = "shop") {
    const labels = { "iter8.tools/kind": "routemap", "iter8.tools/version": "v1.1" };
    return this.create(this.configMap(name), { labels }, { data: dataOf(spec, name) });
  }

  edit(spec: object | string, name = "shop") {
    return this.api.patch(this.configMap(name), { data: dataOf(spec, name) });
  }

  /** Two available versions, with their route in place. */
  async open(spec = {}) {
    await Promise.all([this.deploy("v0"), this.deploy("v1")]);
    await this.routemap(spec);
    await this.reports("ready.allVersions");
    return this;
  }

  annotateWeight(target, weight: string) {
    return this.api.patch(target, { metadata: { annotations: { "iter8.tools/weight": weight } } });
  }

  /** Waits until the status annotation has this state and these fields. */
  reports(state: string, fields = {}, name = "shop") {
    return eventually(async () => {
      const { annotations } = (await this.api.get(this.configMap(name)))!.metadata;
      const status = JSON.parse(annotations?.["watchkeeper.dev/status"] ?? "{}");
      expect({ ...status, state: `${status.state}.${status.reason}` }, status.message).toMatchObject({
        state,
        ...fields,
      });
      return status;
    });
  }

  routes(weights: number[], name = "shop") {
    return eventually(async () => {
      const found = await this.api.get(this.route(name));
      expect(found?.spec).toEqual({ weights });
      return found;
    });
  }

  finalizers(name: string, expected: string[]) {
    return eventually(async () => {
      expect((await this.api.get(this.deployment(name)))!.metadata.finalizers ?? []).toEqual(expected);
      return true;
    });
  }

  gone(target) {
    return eventually(async () => (await this.api.get(target)) === undefined);
  }

  async events(reason: string) {
    const all = await this.api.list({ apiVersion: "v1", kind: "Event" }, this.namespace);
    return all.filter((event) => event.reason === reason);
  }

  event(reason: string) {
    return eventually(async () => (await this.events(reason))[0]);
  }
}

function dataOf(spec: object | string, name: string) {
  if (typeof spec === "string") return { strSpec: spec };
  const whole = {
    versions: [version("v0"), version("v1")],
    routingTemplates: { split: route(name) },
    ...spec,
  };
  return { strSpec: JSON.stringify(whole) };
}
